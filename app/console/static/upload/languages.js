// Those that the multilingual text encoder was trained on.
const TAGS =
  "ar bg ca cs da de el es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr ms " +
  "my nb nl pl pt ro ru sk sl sq sr sv th tr uk ur vi zh";
const NAMES = new Intl.DisplayNames("en", { type: "language" });

/** Pairs of a tag and its name. */
export const LANGUAGES = [
  ["en", "English"],
  ["mul", "Several, or another"],
  ...TAGS.split(" ")
    .map((tag) => [tag, NAMES.of(tag) ?? tag])
    .sort(([, one], [, other]) => one.localeCompare(other)),
];
