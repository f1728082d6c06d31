use crate::rows::cells_of;
use lrid_core::seeded::Seeded;
use lrid_read::request::Request;

#[test]
fn rows_are_read_back_however_weka_lets_them_be_written() {
    let header = "@relation r\n@attribute x real\n@attribute s string\n@attribute c {a,b}\n@data ";
    let (mut random, mut text, mut rows) = (Seeded(1), header.to_owned(), Vec::new());
    for row in 0..20_000 {
        let mut pick = |choices: &[&'static str]| choices[random.below(choices.len())];
        let (word, label) = (pick(&["w", "a, b", "5% {1}", "'"]), pick(&["a", "b"]));
        let quoted = format!("'{}'", word.replace('\'', "\\'"));
        let [first, second] = [(); 2].map(|()| pick(&[",", " ", "\t", " , ", ",\t"]));
        let values = match pick(&["dense", "sparse"]) {
            "dense" => format!("{row}{first}{quoted}{second}{label}"),
            _ => format!("{{0 {row}{first}1 {quoted}{second}2 {label}}}"),
        };
        text += &values;
        text += pick(&["", "", " {2}", ",{0.5}", "{ 3 }"]);
        text += pick(&["\n", "\r\n", "%it's, so\n", " % {4}\n", "\n% remark\n"]);
        rows.push([row.to_string(), word.to_owned(), label.to_owned()]);
    }
    assert_eq!(cells_of("a", text, &Request::default()).unwrap(), rows);
}

#[test]
fn keel_keeps_its_bare_values() {
    let text = "@relation r\n@attribute x {5%,a b}\n@attribute c {10,10%,c d}\n@data\n\
                5%, 10%\na b, c d\n5%, 10 % why\n<null>, 10%";
    let rows = [["5%", "10%"], ["a b", "c d"], ["5%", "10"], ["", "10%"]];
    assert_eq!(cells_of("a", text, &Request::default()).unwrap(), rows);
}
