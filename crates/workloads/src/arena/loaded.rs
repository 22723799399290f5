//! A workload whose code and data are in place.

use std::marker::PhantomData;

use super::Arena;
use crate::set_up::{Phase, Registers};
use crate::user::Hook;

/// A generated function, and the place where it keeps its registers between calls.
#[derive(Clone, Copy)]
pub(super) struct Function {
    code: unsafe extern "C" fn(*mut Registers, u64),
    saved: *mut Registers,
    initial: Registers,
}

impl Function {
    /// # Safety
    ///
    /// For as long as the result is used, `code` must hold an assembled `Program::function`,
    /// `saved` must be writable, and the memory that the code reaches through `initial` must be its own.
    pub(super) unsafe fn new(code: *const u8, saved: *mut Registers, initial: Registers) -> Self {
        // SAFETY: the caller promises a function with this signature.
        let code = unsafe {
            std::mem::transmute::<*const u8, unsafe extern "C" fn(*mut Registers, u64)>(code)
        };
        let function = Self { code, saved, initial };
        function.rewind();
        function
    }

    /// Puts its registers back to their first values.
    fn rewind(&self) {
        // SAFETY: `saved` is writable, as promised to `new`.
        unsafe { self.saved.write(self.initial) };
    }

    #[inline]
    fn call(&self, iterations: u64) {
        if iterations > 0 {
            // SAFETY: the code and its memory are in place, as promised to `new`.
            unsafe { (self.code)(self.saved, iterations) }
        }
    }
}

impl Phase<Function> {
    fn warm(&self) {
        if let Some((warmer, iterations)) = &self.warmer {
            warmer.rewind();
            warmer.call(*iterations);
            self.function.rewind();
        }
        self.function.call(self.settling);
    }
}

/// A workload that is ready to run, on the thread that loaded it.
pub struct Loaded<'a> {
    pub(super) phases: Vec<Phase<Function>>,
    /// Code that takes the place of phases, and the iterations that warm it.
    pub(super) user: Option<(Hook, u64)>,
    pub(super) arena: PhantomData<&'a mut Arena>,
}

impl Loaded<'_> {
    pub(super) fn of_user(hook: Hook, iterations: u64) -> Self {
        Self { phases: Vec::new(), user: Some((hook, iterations)), arena: PhantomData }
    }

    /// Brings the caches, TLBs and predictors to the state in which a long run would leave them.
    pub fn warm(&mut self) {
        self.phases.iter().for_each(Phase::<Function>::warm);
        if let Some((hook, iterations)) = self.user {
            hook.run(iterations);
        }
    }

    /// Runs on from where the last call stopped, with no allocation or I/O.
    #[inline]
    pub fn run(&mut self, iterations: u64) {
        for phase in &self.phases {
            phase.function.call(iterations);
        }
        if let Some((hook, _)) = &self.user {
            hook.run(iterations);
        }
    }
}
