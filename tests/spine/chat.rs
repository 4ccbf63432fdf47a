//! `openclaw chat`, at a real terminal.

use super::*;

const LEFT: &str = "\x1b[D";
const UP: &str = "\x1b[A";
const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";

#[test]
fn a_conversation_streams_can_be_edited_and_can_be_interrupted() {
    let (home, model) =
        scripted([echo("\x1b[2Jhi"), Says::Results, Says::Stall("slowly now".into()), Says::text("fresh")]);
    let mut terminal = Terminal::start(&home, &["chat"]);
    terminal.expect("> ");
    terminal.press(&format!("helo{LEFT}l\r"));
    terminal.expect("· echo");
    terminal.expect("done: \\u{1b}[2Jhi");
    terminal.expect("> ");
    terminal.press(&format!("{UP} again\r"));
    terminal.expect("slowly now");
    terminal.press(CTRL_C);
    terminal.expect("[stopped]");
    terminal.expect("> ");
    terminal.press("/new\r");
    terminal.expect("ew session");
    terminal.expect("> ");
    terminal.press("third\r");
    terminal.expect("fresh");
    terminal.expect("> ");
    terminal.press(CTRL_D);
    assert_eq!(terminal.exit_code(), Some(0));

    let requests = model.requests();
    let said = |request: usize, message: usize| &requests[request]["messages"][message]["content"];
    assert_eq!([said(2, 1), said(2, 5), said(3, 1)], ["hello", "hello again", "third"]);
}
