//! Theoretical occupancy, from a launch's shape.

use serde_json::json;

use super::{assert_has, file};
use crate::common::rows;
use crate::harness::Folder;

#[test]
fn occupancy_on_nvidia() {
    let cases = [
        // A warp takes 3,072 registers, so 21 fit, or 20 in four equal partitions, of 64.
        ("9.0", 128, 94, 0, 0.3125, Some("registers")),
        ("8.0", 256, 32, 0, 1.0, None),
        // With the driver's 1 KiB a block takes 49 KiB of 164, so 3 fit: 24 warps of 64.
        ("8.0", 256, 32, 49_152, 0.375, Some("shared-memory")),
        // An SM takes 16 blocks, which are 16 warps of 48.
        ("8.6", 32, 32, 0, 1.0 / 3.0, Some("blocks")),
    ];
    for (capability, threads, registers, shared_bytes, occupancy, limit) in cases {
        let page = format!(
            "ID,Process ID,Kernel Name,CC,gpu__time_duration.sum,launch__block_size,launch__registers_per_thread,\
             launch__shared_mem_per_block_static,launch__shared_mem_per_block_dynamic\n\
             ,,,,ns,,register/thread,byte/block,byte/block\n\
             0,4100,scale,{capability},1000,{threads},{registers},0,{shared_bytes}\n"
        );
        assert_has(
            &rows("kernels", [file(&page).path()])[0],
            json!({"occupancy": occupancy, "occupancy_limit": limit}),
        );
    }
}

#[test]
fn occupancy_on_cdna() {
    let cases = [
        // Each kind of register has a file of 256, so 4 waves fit of 10.
        ("gfx908", 256, 64, 64, 0, Some(0.4), Some("registers")),
        // Both kinds share a file of 512, so 4 waves fit of 8.
        ("gfx90a", 256, 64, 64, 0, Some(0.5), Some("registers")),
        ("gfx942", 256, 64, 0, 0, Some(1.0), None),
        // 64 KiB hold 2 workgroups and 160 KiB hold 5, each with one wave on every SIMD.
        ("gfx942", 256, 64, 0, 32_768, Some(0.25), Some("shared-memory")),
        ("gfx950", 256, 64, 0, 32_768, Some(0.625), Some("shared-memory")),
        // Two workgroups of 12 waves fit in 32 places.
        ("gfx90a", 768, 32, 0, 0, Some(0.75), Some("blocks")),
        // RDNA has other rules.
        ("gfx1100", 256, 64, 0, 0, None, None),
    ];
    for (target, threads, vector, accumulation, lds_bytes, occupancy, limit) in cases {
        let trace = format!(
            "RowKind,Agent_Id,Queue_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp,LDS_Block_Size,VGPR_Count,\
             Accum_VGPR_Count,Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z\n\
             KERNEL_DISPATCH,1,1,scale,1,5000,6000,{lds_bytes},{vector},{accumulation},{threads},1,1,768000,1,1\n"
        );
        let agents = format!("Node_Id,Logical_Node_Id,Agent_Type,Cu_Count,Name\n1,1,GPU,100,{target}\n");
        let folder = Folder::new().with("4100_kernel_trace.csv", trace).with("4100_agent_info.csv", agents);
        assert_has(&rows("kernels", [folder.path()])[0], json!({"occupancy": occupancy, "occupancy_limit": limit}));
    }
}
