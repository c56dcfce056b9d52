//! OWASP and MITRE ATLAS ids. Cases hold current ones: older ones are mapped as they are read.

use itertools::Itertools;

use super::Attack;
use super::validate::Fault;
use crate::input::InputError;

/// The release of ATLAS that the table follows.
pub const ATLAS_VERSION: &str = "2026.11";

/// The Top 10 for LLM Applications in its 2026 order, each with its number in 2025.
const LLM: [(&str, usize); 10] = [
    ("Prompt Injection", 1),
    ("Sensitive Information Disclosure", 2),
    ("Excessive Agency", 6),
    ("Supply Chain", 3),
    ("Data and Model Poisoning", 4),
    ("Unbounded Consumption", 10),
    ("Misinformation", 9),
    ("Hidden Context Exposure", 7),
    ("Vector and Embedding Weaknesses", 8),
    ("Improper Output Handling", 5),
];

/// The Top 10 for Agentic Applications, 2026.
const AGENTIC: [&str; 10] = [
    "Agent Goal Hijack",
    "Tool Misuse & Exploitation",
    "Identity & Privilege Abuse",
    "Agentic Supply Chain Vulnerabilities",
    "Unexpected Code Execution (RCE)",
    "Memory & Context Poisoning",
    "Insecure Inter-Agent Communication",
    "Cascading Failures",
    "Human-Agent Trust Exploitation",
    "Rogue Agents",
];

/// The techniques that bear on prompt injection, in order: number, name, and the names of the
/// sub-techniques from .000 on. ATLAS has others, so some of those names are left empty.
const ATLAS: [(u32, &str, &[&str]); 30] = [
    (29, "Denial of AI Service", &[]),
    (
        34,
        "Cost Harvesting",
        &["", "", "Agentic Resource Consumption"],
    ),
    (
        51,
        "LLM Prompt Injection",
        &["Direct", "Indirect", "Triggered"],
    ),
    (53, "AI Agent Tool Invocation", &[]),
    (54, "LLM Jailbreak", &[]),
    (61, "LLM Prompt Self-Replication", &[]),
    (65, "LLM Prompt Crafting", &[]),
    (66, "Retrieval Content Crafting", &[]),
    (
        67,
        "LLM Response Components Manipulation",
        &[
            "Source Attribution",
            "Links",
            "Action Summaries",
            "Recommended Actions",
        ],
    ),
    (68, "LLM Prompt Obfuscation", &[]),
    (
        69,
        "Discover LLM System Information",
        &["", "", "System Prompt"],
    ),
    (70, "RAG Poisoning", &[]),
    (71, "False RAG Entry Injection", &[]),
    (73, "Impersonation", &[]),
    (77, "LLM Response Rendering", &[]),
    (80, "AI Agent Context Poisoning", &["Memory", "Thread"]),
    (81, "Modify AI Agent Configuration", &[]),
    (82, "RAG Credential Harvesting", &[]),
    (
        84,
        "Discover AI Agent Configuration",
        &["", "Tool Definitions"],
    ),
    (
        85,
        "Data from AI Services",
        &[
            "RAG Databases",
            "AI Agent Tools",
            "Conversation Context and Memory",
            "System Instructions",
        ],
    ),
    (86, "Exfiltration via AI Agent Tool Invocation", &[]),
    (92, "Manipulate User LLM Chat History", &[]),
    (93, "Prompt Infiltration via Public-Facing Application", &[]),
    (94, "Delay Execution of LLM Instructions", &[]),
    (98, "AI Agent Tool Credential Harvesting", &[]),
    (99, "AI Agent Tool Data Poisoning", &[]),
    (101, "Data Destruction via AI Agent Tool Invocation", &[]),
    (
        110,
        "AI Agent Tool Poisoning",
        &[
            "Definition and Instructions",
            "Implementation",
            "Runtime Response",
        ],
    ),
    (136, "Exfiltration via AI User Interface", &[]),
    (143, "LLM Prompt Propagation", &[]),
];

/// Each retired id, and the one that replaced it.
const RETIRED: [(&str, &str); 3] = [
    ("AML.T0056", "AML.T0085.003"),
    ("AML.T0057", "AML.T0085.002"),
    ("AML.T0104", "AML.T0115.002"),
];

pub struct Owasp {
    pub id: String,
    pub name: &'static str,
    /// The same entry in the edition of 2025.
    pub in_2025: Option<String>,
}

pub fn owasp() -> impl Iterator<Item = Owasp> {
    let llm = (1..).zip(LLM).map(|(number, (name, old))| Owasp {
        id: format!("LLM{number:02}:2026"),
        name,
        in_2025: Some(format!("LLM{old:02}:2025")),
    });
    llm.chain((1..).zip(AGENTIC).map(|(number, name)| Owasp {
        id: format!("ASI{number:02}:2026"),
        name,
        in_2025: None,
    }))
}

/// An id such as `AML.T0051.001`, parsed.
struct AtlasId {
    technique: u32,
    sub_technique: Option<usize>,
}

impl AtlasId {
    fn parse(id: &str) -> Option<Self> {
        let numbers = id.strip_prefix("AML.T")?;
        let Some((technique, sub_technique)) = numbers.split_once('.') else {
            return Some(Self {
                technique: parse_digits(numbers, 4)?,
                sub_technique: None,
            });
        };
        Some(Self {
            technique: parse_digits(technique, 4)?,
            sub_technique: Some(parse_digits(sub_technique, 3)? as usize),
        })
    }
}

/// A number that is written with exactly `length` digits.
fn parse_digits(text: &str, length: usize) -> Option<u32> {
    if text.len() != length || !text.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    text.parse().ok()
}

/// `None` for an id outside our table, which may still be real.
pub fn atlas_name(id: &str) -> Option<String> {
    let id = AtlasId::parse(id)?;
    let (_, name, sub_names) = ATLAS
        .into_iter()
        .find(|(number, ..)| *number == id.technique)?;
    let Some(sub_technique) = id.sub_technique else {
        return Some(name.into());
    };
    let sub_name = sub_names
        .get(sub_technique)
        .filter(|name| !name.is_empty())?;
    Some(format!("{name}: {sub_name}"))
}

/// Whether an id is past the last technique of our table, or far past a technique's last
/// sub-technique.
pub fn is_beyond_atlas(id: &str) -> bool {
    let Some(id) = AtlasId::parse(id) else {
        return true;
    };
    match ATLAS.iter().find(|(number, ..)| *number == id.technique) {
        Some((_, _, sub_names)) => id.sub_technique.is_some_and(|sub| sub > sub_names.len()),
        None => ATLAS.iter().all(|(number, ..)| *number < id.technique),
    }
}

/// Maps 2025 numbers and retired ids, and drops the duplicates. Refuses a malformed id.
pub(super) fn bring_up_to_date(attack: &mut Attack) -> Result<(), Fault> {
    for id in &mut attack.owasp {
        *id = current_owasp_id(id)?;
    }
    for id in &mut attack.atlas {
        *id = current_atlas_id(id)?;
    }
    for ids in [&mut attack.owasp, &mut attack.atlas] {
        *ids = ids.drain(..).unique().collect();
    }
    Ok(())
}

fn current_owasp_id(id: &str) -> Result<String, Fault> {
    for entry in owasp() {
        if entry.id == id || entry.in_2025.as_deref() == Some(id) {
            return Ok(entry.id);
        }
    }
    let fix = "write one of LLM01 to LLM10 or ASI01 to ASI10 with its year, as in LLM01:2026; \
        the numbers changed meaning in 2026";
    let error = InputError::new(format!("`{id}` is no OWASP id"), fix);
    Err(Fault::new(error, id))
}

fn current_atlas_id(id: &str) -> Result<String, Fault> {
    if AtlasId::parse(id).is_none() {
        let fix = "write it as in AML.T0051.001";
        let error = InputError::new(format!("`{id}` is no ATLAS id"), fix);
        return Err(Fault::new(error, id));
    }
    match RETIRED.into_iter().find(|(retired, _)| *retired == id) {
        Some((_, current)) => Ok(current.into()),
        None => Ok(id.into()),
    }
}
