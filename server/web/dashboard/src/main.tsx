import "uplot/dist/uPlot.min.css";
import "./styles/theme.css";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/parts.css";
import "./styles/dialog.css";
import "./styles/tables.css";
import "./styles/figures.css";
import "./styles/timetable.css";
import { render } from "preact";
import { finishSignOn } from "./api/signOn";
import { App } from "./shell/App";
import { followLocation } from "./state/route";

await finishSignOn();
followLocation();
render(<App />, document.body.appendChild(document.createElement("div")));
