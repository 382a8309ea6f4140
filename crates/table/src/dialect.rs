//! Lets each front end name the options in a message as its own users write them.

/// How a front end writes one of its options in a message.
///
/// The option's name is in snake case. The value is empty where the message names the option alone.
///
/// ```
/// use table::Dialect;
///
/// let keywords = Dialect(|option, value| format!("{option}={value:?}"));
/// assert_eq!(keywords.option("decimal", "comma"), r#"decimal="comma""#);
/// assert_eq!(Dialect::PLAIN.option("date_order", "day-first"), "`date_order = day-first`");
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Dialect(pub fn(option: &str, value: &str) -> String);

impl Dialect {
    /// Writes `date_order = day-first`, in backticks. `Display` uses this.
    pub const PLAIN: Self = Self(|option, value| match value {
        "" => format!("`{option}`"),
        _ => format!("`{option} = {value}`"),
    });

    /// The option `name` set to `value`, or its name alone if `value` is empty.
    pub fn option(self, name: &str, value: &str) -> String {
        self.0(name, value)
    }
}
