@tool
extends RefCounted
## What the add-on's nodes share for drawing. Their stand-ins need no light.

const SHADER: Shader = preload("plain.gdshader")
const TEAM_COLOURS: PackedColorArray = [
	Color("e5533d"), Color("3d8fe5"), Color("4fc46a"), Color("e5c23d")
]
const NO_TEAM_COLOUR: Color = Color("f0903a")
## Node.PHYSICS_INTERPOLATION_MODE_OFF, which Godot 4.2 lacks.
const NO_INTERPOLATION: int = 2


## Has a client drive a node. Godot must not smooth it, or the screen would trail what is judged.
static func follow(node: Node) -> void:
	node.add_to_group(TickbackClient.FOLLOWERS)
	never_interpolate(node)


static func never_interpolate(node: Node) -> void:
	node.set("physics_interpolation_mode", NO_INTERPOLATION)


static func team_colour(team: int) -> Color:
	return NO_TEAM_COLOUR if team < 0 else TEAM_COLOURS[team % TEAM_COLOURS.size()]


static func solid(mesh: Mesh, colour: Color, grid: float = 0.0) -> MeshInstance3D:
	var material: ShaderMaterial = ShaderMaterial.new()
	material.shader = SHADER
	material.set_shader_parameter("colour", colour)
	material.set_shader_parameter("grid", grid)
	return _instance(mesh, material)


static func ghost(mesh: Mesh, colour: Color) -> MeshInstance3D:
	var material: StandardMaterial3D = StandardMaterial3D.new()
	material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	material.albedo_color = Color(colour, 0.35)
	return _instance(mesh, material)


static func box(size: Vector3) -> BoxMesh:
	var mesh: BoxMesh = BoxMesh.new()
	mesh.size = size
	return mesh


static func capsule(radius: float, height: float) -> CapsuleMesh:
	var mesh: CapsuleMesh = CapsuleMesh.new()
	mesh.radial_segments = 16
	mesh.rings = 4
	mesh.radius = radius
	mesh.height = height
	return mesh


static func _instance(mesh: Mesh, material: Material) -> MeshInstance3D:
	var instance: MeshInstance3D = MeshInstance3D.new()
	instance.mesh = mesh
	instance.material_override = material
	return instance
