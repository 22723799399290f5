//! Which of a run's datasets a table is for.

use pmuscope_dataset::Findings;

use super::lookup::Lookup;
use crate::cpu::{HYBRID_PMUS, is_kernels_own, is_uncore};
use crate::table::INSTALLED;
use crate::{Error, Table, built_in};

impl Table {
    /// Of tables offered for the datasets named beside them, those that suit their dataset best.
    ///
    /// Codes mean different things on each PMU of a run, so a core's table must not be held against
    /// the software PMU, nor one core type's against another's.
    pub fn match_up<'a>(
        offers: &'a [(String, Self)],
        findings: &'a [Findings],
    ) -> Result<Vec<(&'a Findings, &'a Self)>, Error> {
        let pair = |(pmu, table): &'a (String, Self)| {
            Some((findings.iter().find(|found| found.metadata.pmu == *pmu)?, table))
        };
        let mut pairs: Vec<_> = offers.iter().filter_map(pair).collect();
        let best = pairs.iter().map(|(found, table)| table.suitability(found)).max();
        pairs.retain(|(found, table)| Some(table.suitability(found)) == best);
        let mut undecided = pairs.iter().filter(|(found, table)| {
            HYBRID_PMUS.contains(&&*found.metadata.pmu) && !table.suitability(found).0
        });
        match (undecided.next(), undecided.next()) {
            (Some((one, table)), Some((other, _))) => Err(Error::WhichCore {
                table: table.name().to_owned(),
                pmus: [one, other].map(|found| found.metadata.pmu.clone()),
            }),
            _ => Ok(pairs),
        }
    }

    fn suitability(&self, findings: &Findings) -> (bool, bool, bool) {
        let pmu = &findings.metadata.pmu;
        let is_own = built_in::choose(&findings.metadata)
            .is_some_and(|own| own.table == self.name())
            || self.name() == INSTALLED
            || self.entries().iter().any(|entry| entry.pmu.as_ref() == Some(pmu));
        let lookup = Lookup::new(findings);
        let shares_events = self.entries_for(pmu).any(|entry| !lookup.find(entry).is_empty());
        (
            is_own,
            is_own || shares_events,
            is_own || !is_kernels_own(&findings.metadata) && !is_uncore(&findings.metadata),
        )
    }
}
