"""One alert."""

from bndrift.client.transport import Transport
from bndrift.resources import Alert


class AlertHandle:
    def __init__(self, transport: Transport, id: int) -> None:
        self.id = int(id)
        self._transport, self._path = transport, f"/v1/alerts/{self.id}"

    def info(self) -> Alert:
        return self._transport.fetch(Alert, "GET", self._path)

    def accept(self, note: str | None = None) -> Alert:
        """Make the change the new normal."""
        return self._transport.fetch(Alert, "POST", f"{self._path}/accept", json={"note": note})

    def take_back_accept(self) -> None:
        self._transport.request("DELETE", f"{self._path}/accept", repeatable=False)

    def acknowledge(self, note: str | None = None) -> Alert:
        """Mark the alert as seen. It keeps firing."""
        path = f"{self._path}/acknowledge"
        return self._transport.fetch(Alert, "POST", path, json={"note": note})
