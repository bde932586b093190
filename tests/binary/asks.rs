//! A live run asks for the objects that the rules for pods need, and only when a symptom calls for them.
