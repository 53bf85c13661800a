/** The API's bodies by name, which `make lint` generates from its OpenAPI document. */
type Api = import("../../build/api").components["schemas"];
type Graph = Api["GraphState"];
type Page<Item> = { items: Item[]; next: number | null };

type Children = import("preact").ComponentChildren;
type Query = Record<string, string | number | boolean | string[] | null | undefined>;
type Route = { path: string[]; query: Record<string, string> };
/** What every screen of a graph is given. */
type ScreenProps = { graph: Graph; me: Api["Caller"]; route: Route };
type Loaded<Data> = { data?: Data; error?: Error; loading: boolean; reload: () => void };

/** What the overview's parts are given. `version` changes whenever their figures may have. */
type Shown = ScreenProps & {
  audit?: Api["AuditState"];
  rates: Loaded<Api["ErrorRates"]>;
  version: string;
};
/** From a value to its place in a chart. */
type Scale = (value: number) => number;
