// Covers the sample level's floors and walls with square plates, each a slightly different shade.
// The plates are laid out in world coordinates, so the meshes need no UVs or textures.
shader_type spatial;

uniform vec3 floor_colour : source_color;
uniform vec3 wall_colour : source_color;
// The length of a plate's side, in metres.
uniform float plate = 2.0;

varying vec3 world_position;
varying vec3 abs_normal;

void vertex() {
	world_position = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz;
	abs_normal = abs(mat3(MODEL_MATRIX) * NORMAL);
}

void fragment() {
	// Project the position along the axis that the surface mostly faces.
	vec2 wall_position = abs_normal.x > 0.7 ? world_position.zy : world_position.xy;
	vec2 plate_uv = (abs_normal.y > 0.7 ? world_position.xz : wall_position) / plate;
	// The distance to the nearest seam on each axis, in widths of a seam.
	vec2 seam = abs(fract(plate_uv - 0.5) - 0.5) / (fwidth(plate_uv) + 0.008);
	// Hash the plate's coordinates to a number from 0 to 1.
	float shade = fract(sin(dot(floor(plate_uv), vec2(17.1, 41.7))) * 913.7);
	vec3 colour = abs_normal.y > 0.7 ? floor_colour : wall_colour;
	ALBEDO = colour * mix(0.93, 1.0, shade) * mix(0.78, 1.0, min(min(seam.x, seam.y), 1.0));
	ROUGHNESS = 0.9;
}
