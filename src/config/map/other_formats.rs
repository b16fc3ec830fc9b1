//! Recognises the other formats that levels are kept in, so that the map loader can say how to convert such a file.

use std::path::Path;

use super::error::Cause;

/// Each format's extensions, its name, and the way to turn it into glTF.
const FORMATS: [(&[&str], &str, &str); 8] = [
    (
        &["tscn", "scn", "escn"],
        "a Godot scene",
        "bake it with the tickback addon's TickbackBaker node, or use Scene > Export As > glTF 2.0 Scene",
    ),
    (&["blend"], "a Blender file", "in Blender, use File > Export > glTF 2.0"),
    (
        &["map"],
        "a Quake map, as TrenchBroom saves",
        "in TrenchBroom, export it as Wavefront OBJ, and convert that to glTF with Blender",
    ),
    (
        &["tmx", "tmj"],
        "a Tiled map",
        "build its solid tiles as meshes in Blender or Godot, and export those as glTF 2.0",
    ),
    (&["bsp"], "a compiled BSP map", "import it or its source into Blender, and use File > Export > glTF 2.0"),
    (&["obj"], "a Wavefront OBJ model", "import it into Blender, and use File > Export > glTF 2.0"),
    (&["fbx"], "an FBX model", "import it into Blender, and use File > Export > glTF 2.0"),
    (&["dae"], "a Collada model", "import it into Godot, and use Scene > Export As > glTF 2.0 Scene"),
];

/// Returns the reason to give for a file at `path` that failed to load with `cause`. A file's content decides whether
/// it is glTF, so its extension counts only once the content has turned out not to be.
pub(super) fn explain(path: &Path, cause: Cause) -> Cause {
    let is_not_gltf = matches!(
        cause,
        Cause::NotGltf | Cause::Damaged(_) | Cause::TruncatedJson | Cause::ZeroBytes | Cause::TooMuchJson
    );
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match FORMATS.iter().find(|(extensions, ..)| is_not_gltf && extensions.contains(&extension.as_str())) {
        Some(&(_, format, conversion)) => Cause::OtherFormat { format, conversion },
        None => cause,
    }
}
