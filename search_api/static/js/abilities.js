// What this visitor may do, and which files the server takes.

import { api } from "./api.js";

export const abilities = await api.abilities();
