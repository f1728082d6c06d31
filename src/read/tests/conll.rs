use crate::rows::cells_of;
use lrid_read::request::Request;

#[test]
fn quotes_and_hashes_are_tokens() {
    let sentence = "# sent_id = 1\n\" Q O\n# SYM O\nNew York N B-LOC\n  X O\n. . O\n\n";
    let plain = "a D O\n".repeat(40);
    let text = format!("-DOCSTART- -X- O\n\n{plain}{sentence}").repeat(2000);
    let odd = [["\"", "Q", "O"], ["#", "SYM", "O"], ["New", "N", "B-LOC"], ["", "X", "O"]];
    let rows = [&[["a", "D", "O"]; 40][..], &odd, &[[".", ".", "O"]]].concat().repeat(2000);
    assert_eq!(cells_of("a.txt", text, &Request::default()).unwrap(), rows);
}
