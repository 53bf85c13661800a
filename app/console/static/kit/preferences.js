import { remembered } from "./store.js";

export const theme = remembered("theme", "auto");
export const blurring = remembered("blurring", false);
