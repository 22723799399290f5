//! The docs name only workloads that exist, and leave none out.

use std::collections::BTreeSet;
use std::fs;

use pmuscope_workloads::{Catalogue, Feature};

use crate::cores::cores;

fn page(name: &str) -> String {
    fs::read_to_string(pmuscope_prerequisites::checkout().join("docs").join(name)).unwrap()
}

fn quoted(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2)
}

#[test]
fn each_of_apples_events_names_families_that_have_its_behaviour() {
    let firestorm = &cores()[0];
    let workloads = firestorm.workloads();
    let columns = firestorm.columns(&workloads);
    let page = page("apple-events.md");
    let rows: Vec<Vec<_>> = page
        .lines()
        .filter(|line| line.starts_with("| 0x"))
        .map(|line| line.split(" | ").collect())
        .collect();
    assert_eq!(rows.len(), 59);
    let covered: Vec<_> = rows.iter().filter(|row| row[2] != "none").collect();
    assert!(page.contains(&format!("covers {} of the 59", covered.len())));
    for row in covered {
        let families: Vec<_> = quoted(row[2]).collect();
        for family in &families {
            assert!(workloads.iter().any(|workload| workload.family == *family), "{family}");
        }
        for behaviour in quoted(row[3]).filter(|&behaviour| behaviour != "cycles") {
            let showing = workloads.iter().zip(&columns[behaviour]).filter(|(workload, count)| {
                families.contains(&workload.family.as_str()) && **count > Some(0.0)
            });
            assert!(showing.count() >= 3, "{}", row[1]);
        }
    }
}

#[test]
fn the_workloads_page_describes_every_family() {
    let page = page("workloads.md");
    let named: BTreeSet<_> = quoted(&page).collect();
    for mut core in cores() {
        core.target.features.extend([Feature::Avx512, Feature::HugePages]);
        for entry in Catalogue::new(&core.target).unwrap().entries() {
            assert!(named.contains(entry.workload().family.as_str()), "{}", entry.name());
        }
    }
}
