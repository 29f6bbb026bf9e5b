//! Shader stages and models.

use std::fmt;

/// A stage of a pipeline, or a library of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Stage {
    Pixel = 0,
    Vertex,
    Geometry,
    Hull,
    Domain,
    #[default]
    Compute,
    Library,
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
    Mesh,
    Amplification,
}

macro_rules! stages {
    ($($stage:ident $name:literal $prefix:literal $model:literal;)*) => {
        impl Stage {
            /// Every stage.
            pub const ALL: &[Stage] = &[$(Stage::$stage),*];

            /// Its name, as in `[shader("name")]`.
            pub fn name(self) -> &'static str {
                match self { $(Stage::$stage => $name,)* }
            }

            /// The `cs` of `cs_6_0`. Ray-tracing stages exist only in libraries.
            pub fn prefix(self) -> &'static str {
                match self { $(Stage::$stage => $prefix,)* }
            }

            /// The `x` of the first shader model 6.x that has this stage.
            pub fn first_model(self) -> u8 {
                match self { $(Stage::$stage => $model,)* }
            }
        }
    };
}

// Each stage with its name, its prefix in a profile, and the first model that has it.
stages! {
    Pixel "pixel" "ps" 0;
    Vertex "vertex" "vs" 0;
    Geometry "geometry" "gs" 0;
    Hull "hull" "hs" 0;
    Domain "domain" "ds" 0;
    Compute "compute" "cs" 0;
    Library "library" "lib" 3;
    RayGeneration "raygeneration" "lib" 3;
    Intersection "intersection" "lib" 3;
    AnyHit "anyhit" "lib" 3;
    ClosestHit "closesthit" "lib" 3;
    Miss "miss" "lib" 3;
    Callable "callable" "lib" 3;
    Mesh "mesh" "ms" 5;
    Amplification "amplification" "as" 5;
}

impl Stage {
    /// The stage that `[shader("name")]` stands for.
    pub fn from_name(name: &str) -> Option<Stage> {
        Self::ALL
            .iter()
            .copied()
            .find(|&stage| stage.name() == name && stage != Stage::Library)
    }

    /// The stage of the profiles that start with `prefix`.
    pub fn from_prefix(prefix: &str) -> Option<Stage> {
        Self::ALL
            .iter()
            .copied()
            .find(|stage| stage.prefix() == prefix && !stage.is_ray_tracing())
    }

    /// Whether it runs in thread groups.
    pub fn has_groups(self) -> bool {
        matches!(self, Stage::Compute | Stage::Mesh | Stage::Amplification)
    }

    /// Whether it is a stage of a ray-tracing pipeline.
    pub fn is_ray_tracing(self) -> bool {
        use Stage::*;
        matches!(
            self,
            RayGeneration | Intersection | AnyHit | ClosestHit | Miss | Callable
        )
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A stage and a shader model, such as `cs_6_6`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Profile {
    /// Never a ray-tracing stage.
    pub stage: Stage,
    /// The `x` of shader model 6.x.
    pub model: u8,
}

impl Profile {
    /// The newest shader model that can be compiled for.
    pub const LAST_MODEL: u8 = 9;
}

impl std::str::FromStr for Profile {
    type Err = String;

    /// Like DXC, promotes models 4 and 5 to 6.0.
    fn from_str(text: &str) -> Result<Self, String> {
        let unknown =
            || format!("unknown profile '{text}'; profiles look like cs_6_6, ps_6_0 or lib_6_3");
        let (prefix, version) = text.split_once('_').ok_or_else(unknown)?;
        let stage = Stage::from_prefix(prefix).ok_or_else(unknown)?;
        let model = match version {
            "4_0" | "4_1" | "5_0" | "5_1" => 0,
            "6_x" => {
                return Err(format!(
                    "'{text}', the profile for offline linking, is not supported"
                ));
            }
            _ => version
                .strip_prefix("6_")
                .and_then(|minor| minor.parse().ok())
                .ok_or_else(unknown)?,
        };
        if model > Self::LAST_MODEL {
            Err(format!(
                "shader model 6.{model} is not supported; the newest is 6.{}",
                Self::LAST_MODEL
            ))
        } else if model < stage.first_model() {
            Err(format!(
                "'{prefix}' profiles start at {prefix}_6_{}",
                stage.first_model()
            ))
        } else {
            Ok(Profile { stage, model })
        }
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_6_{}", self.stage.prefix(), self.model)
    }
}
