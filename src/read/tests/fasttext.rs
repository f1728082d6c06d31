use crate::rows::cells_of;
use lrid_read::request::Request;

#[test]
fn a_label_may_stand_anywhere() {
    let text = "__label__a one, two\nthree __label__b four\nmy__label__c\n\"__label__a 5, 6\"";
    let rows = [["a", "one, two"], ["b", "three four"], ["", "my__label__c"], ["a", "5, 6"]];
    assert_eq!(cells_of("a.csv", text, &Request::default()).unwrap(), rows);
}
