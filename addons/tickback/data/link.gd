class_name TickbackLink
extends TickbackData
## Network statistics for the connection to the server.
##
## [method TickbackConnection.get_link] returns the statistics. A reconnection resets them.

## The smoothed round-trip time (ping), in milliseconds.
var round_trip_ms: float
## The number of packets that this client has sent.
var sent_packets: int
## The number of packets that this client has sent and that were lost.
var lost_packets: int
## The number of bytes of UDP payload that this client has sent.
var sent_bytes: int
## The number of bytes of UDP payload that this client has received.
var received_bytes: int
