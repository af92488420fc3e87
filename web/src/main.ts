import "./styles/index.css";
import { App } from "./shell/app";
import { handleShortcut } from "./shell/shortcuts";
import { startTheme } from "./shell/theme";

startTheme();
addEventListener("keydown", handleShortcut);
new App(document.body).start();
