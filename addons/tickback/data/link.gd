class_name TickbackLink
extends TickbackData
## What has been measured of the path to the server. A reconnection starts it afresh.

## Smoothed.
var round_trip_ms: float
## All that this client has sent.
var sent_packets: int
## Those of them that were lost.
var lost_packets: int
## Of UDP payload.
var sent_bytes: int
## Of UDP payload.
var received_bytes: int
