// The entry for notebooks and saved HTML, which have no server.
import "../views.css";
import { mountRuns } from "../run.js";

mountRuns();
