//! From the names that were typed to the events of each PMU.

use std::collections::BTreeSet;
use std::path::PathBuf;

use pmuscope_campaign::Error;
use pmuscope_dataset::{EventId, Generic, Metadata, nearest_names};
use pmuscope_mappings::Table;
use pmuscope_pmu::syntax::{PerfEvent, split_list};
use pmuscope_pmu::{Diagnosis, Family, Kernel, Pmu};
use pmuscope_valgrind as valgrind;

use crate::unit::{Unit, spec_of};
use crate::witnesses::witnesses;

/// What the user asked to have checked.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Lists, as `perf stat -e` takes them. None means perf's generic hardware and cache events.
    pub events: Vec<String>,
    /// The only PMUs to look on; `valgrind` may be one.
    pub pmus: Vec<String>,
    /// The table that says what the events count, in place of the machine's own.
    pub mapping: Option<PathBuf>,
    /// The CPU to measure on.
    pub cpu: Option<usize>,
    /// Whether a core's events count kernel mode too.
    pub include_kernel: bool,
}

/// What a check will sweep.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// One for each PMU that has any of the events.
    pub sweeps: Vec<Sweep>,
    /// The events that need a core PMU, on a machine where none can be used, each with the reason.
    pub(crate) out_of_reach: Vec<(String, String)>,
    /// Whether the user named the events.
    pub(crate) is_explicit: bool,
}

/// The events to sweep on one PMU.
#[derive(Clone, Debug)]
pub struct Sweep {
    pub(crate) metadata: Metadata,
    /// Each with the text that asked for it.
    pub(crate) asked: Vec<(String, EventId)>,
    witnesses: Vec<EventId>,
    pub(crate) own_table: Option<Table>,
    pub(crate) given_table: Option<Table>,
}

impl Sweep {
    /// The value of `--pmu` that sweeps it.
    pub fn pmu(&self) -> &str {
        &self.metadata.pmu
    }

    /// The values of `--events` that sweep it.
    pub fn specs(&self) -> Vec<String> {
        let events = self.asked.iter().map(|(_, event)| event).chain(&self.witnesses);
        BTreeSet::from_iter(events).into_iter().map(spec_of).collect()
    }
}

impl Plan {
    /// Fails with [`Error::Usage`] if a name means nothing here.
    pub fn new(kernel: &dyn Kernel, request: &Request) -> Result<Self, Error> {
        let mut search = Search { kernel, request, units: Vec::new(), cores: None };
        let mut plan = Self { is_explicit: !request.events.is_empty(), ..Self::default() };
        let mut texts = items(&request.events)?;
        if !plan.is_explicit {
            texts = Generic::all().map(|event| event.to_string()).collect();
        }
        for text in texts {
            match search.find(&text)? {
                Ok(found) => found.into_iter().for_each(|(unit, events)| {
                    plan.add(&search.units[unit], &text, events);
                }),
                Err(why) => plan.out_of_reach.push((text, why)),
            }
        }
        Ok(plan)
    }

    fn add(&mut self, unit: &Unit, text: &str, events: Vec<EventId>) {
        let place = self.sweeps.iter().position(|sweep| sweep.pmu() == unit.metadata.pmu);
        let place = place.unwrap_or_else(|| {
            self.sweeps.push(Sweep {
                metadata: unit.metadata.clone(),
                asked: Vec::new(),
                witnesses: witnesses(unit),
                own_table: unit.own_table.clone(),
                given_table: unit.given_table.clone(),
            });
            self.sweeps.len() - 1
        });
        let is_alone = events.len() == 1;
        let label = |event: &EventId| if is_alone { text.to_owned() } else { event.to_string() };
        self.sweeps[place].asked.extend(events.into_iter().map(|event| (label(&event), event)));
    }
}

/// The events of the lists, one by one. Bare fields, as in `event=0xd1,umask=1`, stay together.
fn items(lists: &[String]) -> Result<Vec<String>, Error> {
    let mut items: Vec<String> = Vec::new();
    for list in lists {
        let mut follows_field = false;
        for item in split_list(list).into_iter().map(str::trim) {
            let is_field = item.contains('=') && !item.contains('/');
            match items.last_mut() {
                Some(last) if follows_field && is_field => *last += &format!(",{item}"),
                _ if item.starts_with('{') => {
                    let group = PerfEvent::parse_list(item);
                    let group = group.map_err(|cause| Error::Usage(cause.to_string()))?;
                    items.extend(group.iter().map(PerfEvent::to_string));
                }
                _ => items.push(item.to_owned()),
            }
            follows_field = is_field;
        }
    }
    Ok(items)
}

/// Finds the PMU of each event, and reads a PMU's tables only once it is needed.
struct Search<'a> {
    kernel: &'a dyn Kernel,
    request: &'a Request,
    units: Vec<Unit<'a>>,
    /// The names of the core PMUs that can be used, or why there are none.
    cores: Option<Result<Vec<String>, String>>,
}

/// The events on each unit; or else why no core PMU can count it.
type Found = Result<Vec<(usize, Vec<EventId>)>, String>;

impl Search<'_> {
    fn find(&mut self, text: &str) -> Result<Found, Error> {
        let event = text.parse::<PerfEvent>().ok();
        let name = event.as_ref().and_then(|event| event.name.as_deref());
        if let Some(Generic::Time(_)) = name.and_then(Generic::named) {
            return Err(Error::Usage(format!(
                "perf works `{text}` out itself; no event counts it"
            )));
        }
        let stated = event.as_ref().and_then(PerfEvent::pmu);
        let is_number = text.starts_with(|first: char| first.is_ascii_digit());
        let is_code = is_number || text.contains('=') || name.is_none();
        let cores = |search: &mut Self| search.cores().clone().unwrap_or_default();
        // Each tier is tried only if those before it do not know the event.
        let tiers = match stated {
            _ if !self.request.pmus.is_empty() => vec![self.request.pmus.clone()],
            _ if text.starts_with("mapping:") || text.starts_with('@') => vec![cores(self)],
            Some("tracepoint") if name.is_some() && self.is_published(text) => vec![cores(self)],
            Some("cpu") if Pmu::named(self.kernel, "cpu").is_err() => vec![cores(self)],
            Some(pmu) => vec![vec![pmu.to_owned()]],
            None if is_code => vec![cores(self)],
            None => vec![cores(self), self.others_with(name.unwrap_or(text))],
        };
        let mut refusal = None;
        for tier in tiers {
            let mut found = Vec::new();
            for pmu in tier {
                let unit = self.unit(&pmu)?;
                // Where the core's PMU has a name of its own, people still write `cpu`.
                let is_renamed = stated == Some("cpu") && self.units[unit].is_core();
                let text = if is_renamed { text.replacen("cpu", &pmu, 1) } else { text.to_owned() };
                match self.units[unit].events(&text, self.request.include_kernel) {
                    Ok(events) => found.push((unit, events)),
                    Err(cause) => refusal = refusal.or(Some(cause)),
                }
            }
            if !found.is_empty() {
                return Ok(Ok(found));
            }
        }
        let needs_core = matches!(stated, None | Some("cpu"))
            && (is_code && (event.is_some() || !text.contains('/') && text.contains('='))
                || is_number
                || self.is_published(name.unwrap_or(text)));
        match (self.cores().clone(), refusal) {
            (Err(why), _) if needs_core && self.request.pmus.is_empty() => {
                let hint = if is_number { " For another PMU's ID, add --pmu." } else { "" };
                Ok(Err(format!("it needs a core PMU, but {why}{hint}")))
            }
            (_, Some(Error::Usage(cause))) if name.is_none_or(|name| self.is_known(name)) => {
                Err(Error::Usage(cause.trim_start_matches("--events: ").to_owned()))
            }
            _ => Err(self.unknown(name.unwrap_or(text))?),
        }
    }

    fn cores(&mut self) -> &Result<Vec<String>, String> {
        let (kernel, request) = (self.kernel, self.request);
        self.cores.get_or_insert_with(|| {
            let diagnosis = Diagnosis::of(kernel);
            let mut cores = diagnosis.usable_core_pmus();
            cores.retain(|pmu| {
                request.pmus.is_empty() || request.pmus.iter().any(|it| it == pmu.name())
            });
            // If --cpu rules out every one, choosing it again says so.
            if cores.iter().any(|pmu| pmu.choose_cpu(kernel, request.cpu).is_ok()) {
                cores.retain(|pmu| pmu.choose_cpu(kernel, request.cpu).is_ok());
            }
            let why = || diagnosis.why_no_core_pmu().unwrap_or("--pmu names no core PMU.".into());
            let names: Vec<_> = cores.iter().map(|pmu| pmu.name().to_owned()).collect();
            if names.is_empty() { Err(why()) } else { Ok(names) }
        })
    }

    /// The PMUs outside the cores that list a name, as `msr` does `tsc`; failing those, Valgrind.
    fn others_with(&self, name: &str) -> Vec<String> {
        let lists = |pmu: &Pmu| !pmu.is_core() && pmu.named_events().contains_key(name);
        let all = Pmu::all(self.kernel);
        let names: Vec<_> =
            all.iter().filter(|pmu| lists(pmu)).map(|pmu| pmu.name().into()).collect();
        if names.is_empty() { vec![valgrind::PMU.to_owned()] } else { names }
    }

    fn unit(&mut self, name: &str) -> Result<usize, Error> {
        if let Some(place) = self.units.iter().position(|unit| unit.metadata.pmu == name) {
            return Ok(place);
        }
        let pmu = (name != valgrind::PMU).then(|| Pmu::named(self.kernel, name)).transpose();
        let pmu = pmu.map_err(|cause| Error::Usage(cause.to_string()))?;
        if pmu.as_ref().is_some_and(|pmu| pmu.family() == Family::Breakpoint) {
            let cause = "a breakpoint watches an address, which no workload knows of";
            return Err(Error::Usage(cause.to_owned()));
        }
        let Request { cpu, mapping, .. } = self.request;
        self.units.push(Unit::new(self.kernel, pmu, *cpu, mapping.as_deref())?);
        Ok(self.units.len() - 1)
    }

    /// Whether some core has an event of this name.
    fn is_published(&self, name: &str) -> bool {
        let built_in = Table::built_in_names().filter(|table| *table != valgrind::PMU);
        let given = self
            .request
            .mapping
            .iter()
            .filter_map(|mapping| Table::open_for(mapping, &Metadata::default()).ok());
        let mut tables = given.chain(built_in.filter_map(|table| Table::built_in(table).ok()));
        Generic::named(name).is_some() || tables.any(|table| table.entry_named("", name).is_some())
    }

    /// Whether the name is right, so that something else was wrong with the event.
    fn is_known(&self, name: &str) -> bool {
        Generic::named(name).is_some()
            || self.units.iter().flat_map(Unit::names).any(|known| known.eq_ignore_ascii_case(name))
    }

    fn unknown(&mut self, name: &str) -> Result<Error, Error> {
        let mut names = Vec::new();
        if self.request.pmus.is_empty() {
            self.unit("software")?;
            names.extend(Generic::all().map(|event| event.to_string()));
        }
        names.extend(self.units.iter().flat_map(Unit::names));
        let advice = match nearest_names(name, names.iter().map(String::as_str)).join(", ") {
            nearest if nearest.is_empty() => {
                "`perf list` has the names that this machine knows".into()
            }
            nearest => format!("the nearest names are {nearest}"),
        };
        Ok(Error::Usage(format!("there is no event `{name}`; {advice}")))
    }
}
