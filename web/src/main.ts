import "./styles/index.css";

const response = await fetch("apis/views.muster.dev/v1/overview");
const { running, pending } = (await response.json()) as { running: number; pending: number };
document.body.textContent = `${running} running, ${pending} pending`;
