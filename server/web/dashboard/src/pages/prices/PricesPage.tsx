import type { JSX } from "preact";
import type { RateTable as TableOrigin } from "../../protos";
import { useQuery } from "../../state/query";
import { useRoute } from "../../state/route";
import { Card } from "../../ui/Card";
import { Empty } from "../../ui/Empty";
import { Facts } from "../../ui/Facts";
import { HostsFilter, TextFilter } from "../../ui/Filters";
import { Loaded } from "../../ui/Loaded";
import { Page } from "../../ui/Page";
import { Corrections } from "./Corrections";
import { Overrides } from "./Overrides";
import { Problems } from "./Problems";
import { RateTable } from "./RateTable";

function originOf(table?: TableOrigin): string | undefined {
  return table && `${table.date}, from ${table.source}`;
}

export function PricesPage(): JSX.Element {
  const { model = "", endpoint = "", hosts = "" } = useRoute().params;
  const query = useQuery("ListPrices", { model, host: endpoint, hosts }, { refreshSeconds: 60 });
  return (
    <Page
      title="Prices"
      note="Dollars per million tokens, at the standard tier and with no long-prompt surcharge."
      controls={
        <>
          <TextFilter label="Look up a model" param="model" placeholder="e.g. claude-opus-5" />
          {model ? (
            <TextFilter label="Endpoint" param="endpoint" placeholder="e.g. api.anthropic.com" />
          ) : (
            <HostsFilter />
          )}
        </>
      }
    >
      <Loaded query={query}>
        {({ prices, overrides, bundledTable, importedTable }) => (
          <>
            <Problems prices={prices} />
            {prices.length > 0 ? (
              <Card
                title="Rates in force"
                note={
                  model
                    ? "A host's own file may set others for that host."
                    : "For the models used in the last 30 days."
                }
              >
                <RateTable prices={prices} />
              </Card>
            ) : (
              <Empty
                title="No model has been used yet"
                advice="The rates of each model that the fleet uses will show here. Look one up above to check it first."
              />
            )}
            <div class="halves">
              <Overrides endpoints={overrides.endpoints} />
              <Card title="List prices" note="An imported price replaces the bundled one.">
                <Facts
                  facts={{ Imported: originOf(importedTable), Bundled: originOf(bundledTable) }}
                />
              </Card>
            </div>
          </>
        )}
      </Loaded>
      <Corrections />
    </Page>
  );
}
