use crate::rows::cells_of;
use lrid_read::request::Request;

#[test]
fn marks_and_short_rows_are_missing_unless_declared() {
    let text = "x\ty\nc\t. a\\ b\n\tclass\n~\t.\n.\ta b\n\n3\n";
    let rows = [["", "."], ["", "a b"], ["3", ""]];
    assert_eq!(cells_of("a.tab", text, &Request::default()).unwrap(), rows);
}
