//! OWASP and MITRE ATLAS ids. Cases hold current ones: older ones are mapped as they are read.

use itertools::Itertools;

use super::Attack;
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

/// The techniques that bear on prompt injection, each with its sub-techniques from .000 on. ATLAS has others.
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

/// A technique's number, and its sub-technique's.
fn atlas_numbers(id: &str) -> Option<(u32, Option<usize>)> {
    let digits =
        |text: &str, length| text.len() == length && text.bytes().all(|byte| byte.is_ascii_digit());
    match id.strip_prefix("AML.T")?.split('.').collect_vec()[..] {
        [technique] if digits(technique, 4) => Some((technique.parse().ok()?, None)),
        [technique, sub] if digits(technique, 4) && digits(sub, 3) => {
            Some((technique.parse().ok()?, sub.parse().ok()))
        }
        _ => None,
    }
}

/// `None` for an id outside our table, which may still be real.
pub fn atlas_name(id: &str) -> Option<String> {
    let (number, sub) = atlas_numbers(id)?;
    let (_, name, subs) = ATLAS.iter().find(|(known, ..)| *known == number)?;
    match sub {
        None => Some((*name).into()),
        Some(sub) => subs
            .get(sub)
            .filter(|sub| !sub.is_empty())
            .map(|sub| format!("{name}: {sub}")),
    }
}

/// Whether an id is past the last technique of our table, or far past a technique's last sub-technique.
pub fn is_beyond_atlas(id: &str) -> bool {
    atlas_numbers(id).is_none_or(|(number, sub)| {
        match ATLAS.iter().find(|(known, ..)| *known >= number) {
            Some((known, _, subs)) if *known == number => sub.is_some_and(|sub| sub > subs.len()),
            later => later.is_none(),
        }
    })
}

/// Maps 2025 numbers and retired ids. A malformed id comes back with its error.
pub(super) fn bring_up_to_date(attack: &mut Attack) -> Result<(), (InputError, String)> {
    for id in &mut attack.owasp {
        let entry = owasp().find(|entry| entry.id == *id || entry.in_2025.as_ref() == Some(id));
        let fix = "write one of LLM01 to LLM10 or ASI01 to ASI10 with its year, as in LLM01:2026; the numbers changed meaning in 2026";
        *id = entry
            .ok_or_else(|| {
                (
                    InputError::new(format!("`{id}` is no OWASP id"), fix),
                    id.clone(),
                )
            })?
            .id;
    }
    for id in &mut attack.atlas {
        if atlas_numbers(id).is_none() {
            return Err((
                InputError::new(
                    format!("`{id}` is no ATLAS id"),
                    "write it as in AML.T0051.001",
                ),
                id.clone(),
            ));
        }
        if let Some((_, current)) = RETIRED.iter().find(|(retired, _)| retired == id) {
            *id = (*current).into();
        }
    }
    for ids in [&mut attack.owasp, &mut attack.atlas] {
        *ids = ids.drain(..).unique().collect();
    }
    Ok(())
}
