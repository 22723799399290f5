//! One workload: its purpose, its known counts and its code.

use pmuscope_dataset::Structure;
use pmuscope_workloads::{Entry, Purpose, Target};
use serde_json::{Value, json};

use super::disassembly::{Instruction, disassemble};
use super::folding::{Row, fold};
use crate::console::{paragraph, table};

pub(super) fn text(entry: &Entry, target: &Target, is_full: bool) -> String {
    let row = entry.workload();
    let mut text = format!("{} (family {}, {})\n", row.name, row.family, target.arch);
    let mut field = |label: &str, value: &str| {
        if !matches!(value, "" | "-") {
            text += &paragraph(&format!("  {label:<12}"), value);
        }
    };
    field("Purpose", &purpose(entry).unwrap_or_default());
    field("Data", &footprint(row.footprint.data_lines, row.footprint.data_pages, target));
    field("Code", &footprint(row.footprint.code_lines, row.footprint.code_pages, target));
    let params = row.params.iter().filter(|(_, value)| *value != "0");
    let params: Vec<_> = params.map(|(name, value)| format!("{name}={value}")).collect();
    field("Parameters", &params.join(", "));
    let registers = entry.registers().map(|(name, role)| format!("{name}: {role}"));
    field("Registers", &registers.join("; "));

    let iterations = entry.iterations();
    let mut counts =
        vec![["Known counts", "each iteration", "in a measurement"].map(str::to_owned).to_vec()];
    for (behaviour, count) in row.known.iter().filter(|(_, count)| **count != 0.0) {
        let each = rounded(count / iterations as f64);
        counts.push(vec![behaviour.to_string(), each.to_string(), rounded(*count).to_string()]);
    }
    text += &format!("\n{}", table(&counts));
    let zeros = row.known.values().filter(|count| **count == 0.0).count();
    let rest = format!(
        "A measurement is {iterations} iterations. {zeros} more counts are known to be 0. Misses \
         are not declared: the analysis derives them from the footprints."
    );
    text += &paragraph("  ", &rest);

    for listing in entry.listings() {
        let code = disassemble(target.arch, &listing);
        let rows = if is_full { code.iter().map(Row::Shown).collect() } else { fold(&code) };
        text += &format!("\n{}\n", listing.title);
        text.extend(rows.iter().map(line));
    }
    text
}

/// Its row of the list, with its purpose and every instruction.
pub(super) fn json(entry: &Entry, target: &Target) -> Value {
    let instruction =
        |Instruction { offset, text, rate }| json!({"offset": offset, "text": text, "rate": rate});
    let listings = entry.listings().into_iter().map(|listing| {
        let code: Vec<_> =
            disassemble(target.arch, &listing).into_iter().map(instruction).collect();
        json!({"title": listing.title, "instructions": code})
    });
    let mut row = json!(entry.workload());
    row["arch"] = json!(target.arch);
    row["purpose"] = json!(purpose(entry));
    row["iterations"] = json!(entry.iterations());
    row["code"] = listings.collect();
    row
}

fn purpose(entry: &Entry) -> Option<String> {
    let Purpose { runs, tells } = Purpose::of(&entry.workload().family)?;
    Some(format!("It runs {runs}. Its family tells {tells}."))
}

fn line(row: &Row) -> String {
    let Instruction { offset, text, rate } = match row {
        Row::Shown(instruction) => instruction,
        Row::Folded { length, times, is_exact } => {
            let what = match length {
                1 => "instruction".to_owned(),
                _ => format!("{length} instructions"),
            };
            let how = if *is_exact { "" } else { ", with other operands" };
            return format!("{:>6}  the last {what} {times} more times{how}\n", "...");
        }
    };
    let remark = match *rate {
        1.0 => return format!("{offset:>6x}  {text}\n"),
        0.0 => "does not retire in an iteration".to_owned(),
        rate => format!("retires {} times a pass", rounded(rate)),
    };
    format!("{offset:>6x}  {text:<40}; {remark}\n")
}

fn rounded(number: f64) -> f64 {
    (number * 1e3).round() / 1e3
}

pub(super) fn footprint(lines: Option<u64>, pages: Option<u64>, target: &Target) -> String {
    let Some(lines @ 1..) = lines else { return "-".to_owned() };
    let size = Structure::L1d.describe(lines * target.line_size);
    match pages {
        Some(1) => format!("{size} in 1 page"),
        Some(pages) => format!("{size} in {pages} pages"),
        None => format!("{size} in huge pages"),
    }
}
