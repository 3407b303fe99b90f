//! The shipped games in `../shared/corpus`. Each crate that reads them includes this file.

/// The folder and the dialect of each set that loads.
pub(crate) const CORPUS: [(&str, &str); 8] = [
    ("bigworld-simple", "stock"),
    ("stargate_worlds", "stargate"),
    ("wot_0_9_15_packed", "tanks"),
    ("wot_1_10_0", "tanks"),
    ("wowp_2_1_17", "warplanes"),
    ("wows_0_8_0", "warships"),
    ("wows_13_2_0", "warships"),
    ("wows_15_6_0", "warships"),
];
