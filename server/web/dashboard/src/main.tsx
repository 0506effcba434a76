import "uplot/dist/uPlot.min.css";
import "./styles/theme.css";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/parts.css";
import "./styles/tables.css";
import "./styles/figures.css";
import "./styles/timetable.css";
import { render } from "preact";
import { App } from "./shell/App";

render(<App />, document.body.appendChild(document.createElement("div")));
