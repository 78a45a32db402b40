//! The choices that a description makes by name.
//!
//! A policy is one function in one file, and one line in the list of its kind. It is reached
//! through a `match`, not a pointer, so each is inlined where it is used and none slows the others.

/// Declares a kind of policy: an enum of names, and a method that calls the chosen file's function.
macro_rules! policies {
    (
        $(#[$doc:meta])* pub enum $kind:ident {
            $($(#[doc = $choice_doc:literal])* $choice:ident => $file:ident,)+
        }
        $(#[$method_doc:meta])*
        fn $method:ident($input:ident: $input_type:ty) -> $output:ty;
    ) => {
        $(mod $file;)+

        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $kind {
            $($(#[doc = $choice_doc])* $choice,)+
        }

        impl $kind {
            $(#[$method_doc])*
            #[inline(always)]
            pub(crate) fn $method(self, $input: $input_type) -> $output {
                match self {
                    $(Self::$choice => $file::$method($input),)+
                }
            }
        }

        impl $crate::description::value::Value for $kind {
            fn set(&mut self, text: &str) -> Result<(), String> {
                *self = match text.to_lowercase().replace([' ', '-'], "_").as_str() {
                    $(stringify!($file) => Self::$choice,)+
                    _ => return Err(format!("one of {}", self.choices().join(", "))),
                };
                Ok(())
            }

            fn text(&self) -> String {
                match self {
                    $(Self::$choice => stringify!($file).to_owned(),)+
                }
            }

            fn choices(&self) -> &'static [&'static str] {
                &[$(stringify!($file)),+]
            }

            fn meanings(&self) -> &'static [&'static str] {
                &[$(concat!($($choice_doc),*)),+]
            }
        }
    };
}

pub(crate) mod banks;
pub(crate) mod dispatch;
pub(crate) mod dram;
pub(crate) mod hashing;
pub(crate) mod replacement;
pub(crate) mod scheduler;
pub(crate) mod write;

pub use banks::BankMapping;
pub use dispatch::DispatchPolicy;
pub use dram::DramScheduler;
pub use hashing::AddressHashing;
pub use replacement::Replacement;
pub use scheduler::WarpScheduler;
pub use write::WritePolicy;
