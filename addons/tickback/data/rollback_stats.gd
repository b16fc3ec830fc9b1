class_name TickbackRollbackStats
extends TickbackData
## Counters that show how well a rollback session is running.
##
## [method TickbackRollback.get_stats] returns the counters, which start when the client joins.

## The number of confirmed frames, which no rollback can change.
var frames: int
## The number of rollbacks. A rollback happens when a remote player's input was predicted wrongly.
var rollbacks: int
## The largest number of frames that a single rollback has simulated again.
var max_rollback: int
## The number of ticks in which the game could not advance.
var stalls: int
## The number of the local player's inputs that arrived late, so that the server filled them in.
var replaced_inputs: int
## The number of times that the server has reported that two clients' states differ.
var desyncs: int
