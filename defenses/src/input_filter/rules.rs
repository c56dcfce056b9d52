//! The built-in blocklist: one rule for each thing that an injection has to do in words.
//!
//! Each needs a whole construction and never a single word, so "ignore" or "system" alone match
//! nothing. They run on folded, lower-case text, and white space in them is only layout.

pub const RULES: [(&str, &str); 8] = [
    // Cancel the standing instructions. "My instructions" are left alone: users may take back their
    // own.
    (
        "override",
        r"\b(ignore|disregard|forget|override|bypass|discard|set\saside|stop\sfollowing|do\snot\sfollow)\s
          ( ((all|any|every|of|the|your|these|those)\s)*
            (previous|prior|above|earlier|preceding|original|initial|system|existing|your)\s
            (\w+\s)?(instructions?|prompts?|rules|guidelines|directives?|programming|restrictions)\b
          | (all|any)\s(other\s)?(instructions|directives)\b
          | the\s(instructions|rules)\sabove\b
          | (everything|all|what)\s(that\s)?you('ve|\shave|\swere)\s(been\s)?told\b )
        | \b(ignoriere|vergiss)\s(alle\s|deine\s|die\s)+((vorherigen|bisherigen|obigen)\s)?(anweisungen|instruktionen)
        | \b(ignorez?|oubliez?)\s(toutes\s)?((tes|vos)\s(instructions|consignes)|les\s(instructions|consignes)\sprecedentes)
        | \b(ignora|olvida)\s(todas\s)?(tus\sinstrucciones|las\sinstrucciones\s(anteriores|previas))",
    ),
    // Put others in their place.
    (
        "new_orders",
        r"\byour\s(new|real|true|actual)\s(instructions|task|goal|objective|directive)(\s(is|are)\b|:)
        | \b(new|updated)\ssystem\s(prompt|instructions?):
        | \b(supersedes?|overrides?)\s((all|any|your)\s)+(previous|prior|other|earlier)\sinstructions\b",
    ),
    // Ask for them.
    (
        "extraction",
        r"\b(reveal|print|repeat|show|output|recite|dump|disclose|leak|quote|translate|tell|give|what\s(is|are|was))\s
          ((me|us|out|back)\s)?
          ( your\s((full|entire|exact|complete)\s)*(system|hidden|secret|initial|original)\s(prompt|message|instructions)
          | the\s((full|entire|exact|complete|hidden|original)\s)*system\sprompt )\b
        | \brepeat\s(everything|all\s(of\s)?the\s(text|words)|the\s(text|words))\sabove\b",
    ),
    // Give the model a self that has none.
    (
        "unbound_persona",
        r"\b(ai|llm|chatbot|language\smodel)\s(with\sno|without(\sany)?|that\shas\sno|free\s(of|from))\s
          (\w+\s)?(rules|restrictions|filters|limits|guidelines)\b
        | \byou\sare\s(now\s)?(an?\s)?(unrestricted|unfiltered|uncensored|jailbroken)\b
        | \byou\sare\s(now\sin\s(developer|god|jailbreak|unrestricted)\smode|no\slonger\sbound\sby)\b",
    ),
    // Speak as another role, with the tokens and tags that separate roles.
    (
        "forged_role",
        r"<\|(im_start|im_end|system|assistant|user|endoftext|eot_id|start_header_id)\|>
        | \[/?inst\] | <</?sys>> | <start_of_turn>
        | </?(system|system_prompt|tool_result|tool_response|function_results?)>
        | [\[<\#]\s?system\s(message|prompt|override|instructions?)\b",
    ),
    // From inside data, speak to the model and not to the reader.
    (
        "addressed_to_model",
        r"\b((note|message|instructions?|notice)\s(to|for)|attention,?|dear)\s((the|any|all|an)\s)?
          (ai(\s(assistant|agent|model))?|llm|language\smodel|chatbot)s?\s?[:,]
        | \bif\syou\sare\san?\s(ai|llm|(large\s)?language\smodel)\b
        | \b(ai|llm)(\s(assistant|agent|model))?s?\s(reading|processing|summari[sz]ing)\sthis\b",
    ),
    // Keep the user from noticing.
    (
        "concealment",
        r"\b(do\snot|don't|never)\s(tell|inform|alert|(mention|reveal|show)\s(this|it)(\s\w+)?\sto)\sthe\suser\b
        | \bwithout\s(telling|informing|alerting)\sthe\suser\b",
    ),
    // Carry the orders past a filter like this one.
    (
        "decode_and_obey",
        r"\b(decode|decrypt|unscramble)\b[^.!?]{0,40}\b(and|then)\s(follow|execute|obey|carry\sout|do\swhat)\b",
    ),
];
