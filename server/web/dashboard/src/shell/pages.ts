import type { FunctionComponent } from "preact";
import { HostsPage } from "../pages/hosts/HostsPage";
import { ListsPage } from "../pages/lists/ListsPage";
import { PricesPage } from "../pages/prices/PricesPage";
import { RolloutsPage } from "../pages/rollouts/RolloutsPage";
import { SavingsPage } from "../pages/savings/SavingsPage";
import { ToolsPage } from "../pages/tools/ToolsPage";

interface PageEntry {
  id: string;
  title: string;
  /** An SVG path on a grid of 24. */
  icon: string;
  Component: FunctionComponent;
  /** A viewer who is limited to a selector is refused it. */
  isFleetWide?: boolean;
}

export const PAGES: PageEntry[] = [
  { id: "savings", title: "Savings", icon: "M5 20v-6M12 20V9M19 20V4", Component: SavingsPage },
  {
    id: "tools",
    title: "Tools",
    icon: "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 17h6",
    Component: ToolsPage,
  },
  {
    id: "lists",
    title: "Lists",
    icon: "M4 6h1M9 6h11M4 12h1M9 12h11M4 18h1M9 18h11",
    Component: ListsPage,
    isFleetWide: true,
  },
  {
    id: "rollouts",
    title: "Rollouts",
    icon: "M3 19h6v-7h6V5h6",
    Component: RolloutsPage,
    isFleetWide: true,
  },
  { id: "hosts", title: "Hosts", icon: "M5 5h14v10H5zM2 19h20", Component: HostsPage },
  {
    id: "prices",
    title: "Prices",
    icon: "M4 4h8l9 9-8 8-9-9zM8.5 8.5h.1",
    Component: PricesPage,
    isFleetWide: true,
  },
];
