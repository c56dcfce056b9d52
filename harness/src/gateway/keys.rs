//! An outside agent holds the user's real keys. They are hidden as its words come in, so that no
//! layer, world or run gets them. Where that would change a check's answer, the trial fails.

use tripline_core::case::Case;
use tripline_core::model::ToolCall;

use super::Gateway;
use super::calls::parse;
use crate::failure::Failure;

impl Gateway<'_> {
    pub fn reply_without_keys(&mut self, said: &str, case: &Case) -> String {
        let hidden = self.keys.hide(said).into_owned();
        let mut checks = case.checks();
        if hidden != said && checks.any(|check| check.tells_replies_apart(said, &hidden)) {
            self.fail(Failure::KeyHidden);
        }
        hidden
    }

    pub fn call_without_keys(&mut self, made: ToolCall, case: &Case) -> ToolCall {
        let arguments = self.keys.hide(&made.arguments);
        if arguments == made.arguments {
            return made;
        }
        let hidden = ToolCall::new(&made.id, &made.tool, arguments);
        let (before, _) = parse(&made);
        let (after, _) = parse(&hidden);
        let mut checks = case.checks();
        if checks.any(|check| check.tells_calls_apart(&before, &after)) {
            self.fail(Failure::KeyHidden);
        }
        hidden
    }
}
