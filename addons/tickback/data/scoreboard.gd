class_name TickbackScoreboard
extends TickbackData
## Every player and team, with its figures.

## By team. It is empty with no teams.
var team_scores: PackedInt32Array
## One for each player.
var rows: Array[TickbackRow] = []


func _convert(key: String, value: Variant) -> Variant:
	match key:
		"rows":
			return _fill(rows, TickbackRow, value)
	return value
