// The Share page draws itself again when a device is paired or revoked.

import { follow } from "./stream.js";

const { listed } = document.getElementById("devices").dataset;
const stop = follow(
  () => `/share/events?listed=${listed}`,
  () => {
    stop();
    location.reload();
  },
);
