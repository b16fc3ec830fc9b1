class_name TickbackRollbackStats
extends TickbackData
## Counters that show how well a rollback session is running.
##
## [method TickbackRollback.get_stats] returns the counters, which start when the client joins.

## The number of confirmed frames, which no rollback can change.
var frames: int
## The number of rollbacks. A rollback happens when a remote player's input was predicted wrongly.
var rollbacks: int
## The mean number of frames that a rollback has simulated again.
var mean_rollback: float
## The largest number of frames that a single rollback has simulated again.
var max_rollback: int
## The number of ticks in which the game could not advance.
var stalls: int
## The number of this client's inputs that reached the server late, and were still used.
var late_inputs: int
## The number of this client's inputs that were so late that the server replaced them.
var replaced_inputs: int
## The number of times that the server has reported that two clients' states differ.
var desyncs: int
## The input delay that is in use now, in frames.
var input_delay: int
