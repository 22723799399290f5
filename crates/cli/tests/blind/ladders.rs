//! Short ladders that other people measured on five real cores.

use std::fs;

use pmuscope_prerequisites::reference_data;

use crate::binary::{pmuscope, records, stdout};
use crate::run::analyze;

#[test]
#[ignore = "needs ../shared/data/ladders"]
fn ten_of_eleven_real_events_are_linked_to_their_behaviour_and_none_to_another() {
    let data = reference_data("ladders");
    let scratch = tempfile::tempdir().unwrap();
    let (mut expected, mut linked) = (0, 0);
    for folder in fs::read_dir(data).unwrap().map(|entry| entry.unwrap().path()) {
        let run = scratch.path().join(folder.file_name().unwrap());
        let options = fs::read_to_string(folder.join("options.txt")).unwrap();
        let import = "import table --workloads workloads.csv --counts counts.csv --out".split(' ');
        stdout(
            pmuscope().args(import).arg(&run).args(options.split_whitespace()).current_dir(&folder),
        );
        let found = analyze(&run);
        for (event, row) in records(&folder.join("expected.csv"), "event") {
            let behaviour = &found[&event]["behaviour"];
            let is_right = row["expected"].split('|').any(|name| name == behaviour);
            assert!(behaviour.is_empty() || is_right, "{}: {behaviour}", row["name"]);
            expected += usize::from(!row["expected"].is_empty());
            linked += usize::from(!behaviour.is_empty());
        }
    }
    assert_eq!((linked, expected), (10, 11));
}
