//! The way to a rig.

use std::time::Duration;

use pmuscope_campaign::Error;
use pmuscope_campaign::worker::{Failure, Service, Worker};
use pmuscope_workloads::UserWorkload;

use crate::protocol::{Reply, Request};
use crate::rig::Rig;

pub(crate) type Outcome = Result<Result<Reply, Failure>, Error>;

pub(crate) trait Link {
    fn call(&mut self, request: &Request, patience: Duration) -> Outcome;
}

impl Link for Worker<Rig<'static>> {
    fn call(&mut self, request: &Request, patience: Duration) -> Outcome {
        match request {
            // Its threads, handlers and stray writes must not reach any other workload.
            Request::Run { workload, .. } if UserWorkload::is_named(workload) => {
                self.sibling().call(request, patience)
            }
            _ => Worker::call(self, request, patience),
        }
    }
}

impl Link for Rig<'_> {
    fn call(&mut self, request: &Request, _: Duration) -> Outcome {
        self.handle(request.clone()).map(Ok)
    }
}
