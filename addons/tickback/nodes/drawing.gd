@tool
extends RefCounted
## Drawing helpers that the add-on's nodes share.
##
## The helpers make the plain shapes for placeholders, level views and editor previews. Every shape
## is unshaded, so the shapes are visible in a scene with no lights.

const SHADER: Shader = preload("plain.gdshader")
## The colour of each team. The colours repeat if a room has more teams.
const TEAM_COLOURS: PackedColorArray = [
	Color("e5533d"), Color("3d8fe5"), Color("4fc46a"), Color("e5c23d")
]
const NO_TEAM_COLOUR: Color = Color("f0903a")
## The value of [code]Node.PHYSICS_INTERPOLATION_MODE_OFF[/code], a constant that Godot 4.2 lacks.
const NO_INTERPOLATION: int = 2


## Adds [param node] to [constant TickbackClient.FOLLOWERS], so that the client calls the node
## before and after each update. Physics interpolation is turned off, because a smoothed node would
## be drawn behind the position against which the server judges shots.
static func follow(node: Node) -> void:
	node.add_to_group(TickbackClient.FOLLOWERS)
	never_interpolate(node)


## Turns off Godot's physics interpolation for [param node], in the versions of Godot that have the
## feature.
static func never_interpolate(node: Node) -> void:
	node.set("physics_interpolation_mode", NO_INTERPOLATION)


## Returns the colour of [param team], or [constant NO_TEAM_COLOUR] if [param team] is negative.
static func team_colour(team: int) -> Color:
	return NO_TEAM_COLOUR if team < 0 else TEAM_COLOURS[team % TEAM_COLOURS.size()]


## Returns a new node that draws [param mesh] in an opaque [param colour]. [param grid_strength] is
## the darkness of the grid lines at every metre, from 0 (no lines) to 1.
static func solid(mesh: Mesh, colour: Color, grid_strength: float = 0.0) -> MeshInstance3D:
	var material: ShaderMaterial = ShaderMaterial.new()
	material.shader = SHADER
	material.set_shader_parameter("colour", colour)
	material.set_shader_parameter("grid", grid_strength)
	return _make_instance(mesh, material)


## Returns a new node that draws [param mesh] in a translucent [param colour].
static func ghost(mesh: Mesh, colour: Color) -> MeshInstance3D:
	var material: StandardMaterial3D = StandardMaterial3D.new()
	material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	material.albedo_color = Color(colour, 0.35)
	return _make_instance(mesh, material)


## Returns a new box mesh of this [param size].
static func box(size: Vector3) -> BoxMesh:
	var mesh: BoxMesh = BoxMesh.new()
	mesh.size = size
	return mesh


## Returns a new low-polygon capsule mesh. [param height] includes the rounded ends.
static func capsule(radius: float, height: float) -> CapsuleMesh:
	var mesh: CapsuleMesh = CapsuleMesh.new()
	mesh.radial_segments = 16
	mesh.rings = 4
	mesh.radius = radius
	mesh.height = height
	return mesh


static func _make_instance(mesh: Mesh, material: Material) -> MeshInstance3D:
	var instance: MeshInstance3D = MeshInstance3D.new()
	instance.mesh = mesh
	instance.material_override = material
	return instance
