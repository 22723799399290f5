//! One PMU, and what the name of an event means on it.

use std::path::Path;

use pmuscope_campaign::{Error, EventChoice, EventSpecs, Namespace};
use pmuscope_dataset::{EventId, Generic, Metadata, Source};
use pmuscope_mappings::Table;
use pmuscope_pmu::syntax::PerfEvent;
use pmuscope_pmu::{Kernel, Pmu};
use pmuscope_valgrind as valgrind;

pub(crate) struct Unit<'k> {
    kernel: &'k dyn Kernel,
    /// `None` is Valgrind.
    pmu: Option<Pmu>,
    cpu: Option<usize>,
    pub metadata: Metadata,
    /// The table for this CPU or simulator.
    pub own_table: Option<Table>,
    /// The user's table, as this PMU reads it.
    pub given_table: Option<Table>,
}

impl<'k> Unit<'k> {
    pub(crate) fn new(
        kernel: &'k dyn Kernel,
        pmu: Option<Pmu>,
        cpu: Option<usize>,
        mapping: Option<&Path>,
    ) -> Result<Self, Error> {
        let mut metadata = match &pmu {
            Some(pmu) => pmuscope_pmu::metadata(
                kernel,
                pmu,
                pmu.choose_cpu(kernel, cpu).map_err(Error::failed)?,
            ),
            None => Metadata {
                machine: pmuscope_pmu::identify(kernel, 0),
                ..Metadata::new(valgrind::PMU, Source::Valgrind)
            },
        };
        let own_table = Table::for_machine(&mut metadata);
        let given_table = mapping.map(|mapping| Table::open_for(mapping, &metadata));
        let given_table = given_table.transpose().map_err(Error::failed)?;
        Ok(Self { kernel, pmu, cpu, metadata, own_table, given_table })
    }

    pub(crate) fn is_core(&self) -> bool {
        self.pmu.as_ref().is_some_and(Pmu::is_core)
    }

    /// The events that one item of a list stands for here.
    pub(crate) fn events(&self, text: &str, include_kernel: bool) -> Result<Vec<EventId>, Error> {
        let name = text.parse::<PerfEvent>().ok().and_then(|event| self.plain_name(&event));
        let generic = name.as_deref().and_then(Generic::named).filter(|_| self.is_core());
        let given = self.given_table.as_ref().zip(name.as_deref());
        let given = given.and_then(|(table, name)| table.entry_named(&self.metadata.pmu, name));
        let event = match (generic.and_then(Generic::stand_in), given) {
            (Some(generic), _) => Some(EventId::raw(generic)),
            (None, given) => given.map(|entry| entry.event.clone()),
        };
        EventSpecs::check_modes(text, include_kernel)?;
        let spec = event.map_or_else(|| text.to_owned(), |event| spec_of(&event));
        let specs = EventSpecs { events: vec![spec], include_kernel, ..EventSpecs::default() };
        let namespace = self.namespace();
        let choices = EventChoice::on_each(&specs, std::slice::from_ref(&namespace))?;
        Ok(choices
            .into_iter()
            .flat_map(|choice| choice.asked)
            .flatten()
            .map(|it| namespace.id(it))
            .collect())
    }

    /// Every name that [`Self::events`] takes.
    pub(crate) fn names(&self) -> Vec<String> {
        let given =
            self.given_table.iter().flat_map(Table::entries).map(|entry| entry.name.clone());
        self.namespace().known_names().into_iter().chain(given).collect()
    }

    fn namespace(&self) -> Namespace<'_> {
        match &self.pmu {
            Some(pmu) => Namespace::perf(self.kernel, pmu, self.cpu),
            None => Namespace::Listed { pmu: valgrind::PMU, events: valgrind::events() },
        }
    }

    /// The name in `NAME:u` or `PMU/NAME/u`, if no term changes the event.
    fn plain_name(&self, event: &PerfEvent) -> Option<String> {
        let is_here = event.named_pmu.as_ref().is_none_or(|pmu| *pmu == self.metadata.pmu);
        let terms: Vec<_> = event.selecting_terms().collect();
        match (&event.name, &terms[..]) {
            _ if !is_here || event.raw.is_some() => None,
            (Some(name), []) => Some(name.clone()),
            (None, [(name, None)]) => Some((*name).to_owned()),
            _ => None,
        }
    }
}

/// How `--events` is told to sweep exactly this event.
pub(crate) fn spec_of(event: &EventId) -> String {
    let text = event.to_string();
    match Generic::named(&text).and_then(Generic::stand_in) {
        Some(_) => format!("{}{text}", Namespace::GENERIC_PREFIX),
        None => text,
    }
}
