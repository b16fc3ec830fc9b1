class_name TickbackScoreboard
extends TickbackData
## The scores of every team and player in the current match.
##
## [method TickbackClient.get_scoreboard] returns the scoreboard.

## Each team's score, indexed by team. The array is empty in a room without teams.
var team_scores: PackedInt32Array
## One row for each player.
var rows: Array[TickbackRow] = []


# Turns the native library's nested dictionaries into typed data objects.
func _convert_field(key: String, value: Variant) -> Variant:
	match key:
		"rows":
			return _append_records(rows, TickbackRow, value)
	return value
