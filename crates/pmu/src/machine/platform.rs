//! Whether the machine is real, virtual or emulated.

use super::CpuInfo;
use crate::Kernel;

const DEVICE_TREE: &str = "/sys/firmware/devicetree/base";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Platform {
    /// No sign of a hypervisor.
    Metal,
    /// Real cores under the named hypervisor.
    Guest(String),
    /// QEMU's own translator, whose counters are a model.
    QemuEmulator,
    Gem5,
}

impl Platform {
    pub(crate) fn detect(kernel: &dyn Kernel) -> Self {
        let cpu = CpuInfo::read(kernel).cpu(None);
        let value = |path: &str| kernel.value(path).unwrap_or_default();
        if cpu.get("vendor_id") == "M5 Simulator" || is_gem5_board(kernel) {
            return Self::Gem5;
        }
        if cpu.has_feature("hypervisor") {
            return Self::of_x86_guest(kernel);
        }
        if !cpu.get("vendor_id").is_empty() {
            return Self::Metal;
        }
        // Arm has no flag for it, so the firmware's description of the board must do.
        let (vendor, product) =
            (value("/sys/class/dmi/id/sys_vendor"), value("/sys/class/dmi/id/product_name"));
        let is_virt_board = value(&format!("{DEVICE_TREE}/compatible")).contains("dummy-virt");
        if product.contains("KVM") {
            Self::Guest("KVM".to_owned())
        } else if is_virt_board || vendor == "QEMU" {
            // Under KVM a guest is told to expect the host's cores, under the generic name.
            let core = value(&format!("{DEVICE_TREE}/cpus/cpu@0/compatible"));
            let is_modelled = !core.is_empty() && !core.starts_with("arm,arm");
            let is_qemus_own_core = cpu.number("CPU implementer") == Some(0);
            if is_modelled || is_qemus_own_core {
                Self::QemuEmulator
            } else {
                Self::Guest("QEMU or a relative".to_owned())
            }
        } else if let Some(name) = kernel.value("/sys/hypervisor/type") {
            Self::Guest(name)
        } else if is_virtual_product(&vendor, &product) {
            Self::Guest(vendor)
        } else {
            Self::Metal
        }
    }

    fn of_x86_guest(kernel: &dyn Kernel) -> Self {
        let [_, signature @ ..] = kernel.cpuid(0x4000_0000, 0).unwrap_or_default();
        let bytes: Vec<u8> = signature.iter().flat_map(|word| word.to_le_bytes()).collect();
        let name = match String::from_utf8_lossy(&bytes).trim_matches(['\0', ' ']) {
            "TCGTCGTCGTCG" => return Self::QemuEmulator,
            "KVMKVMKVM" | "Linux KVM Hv" => "KVM",
            "Microsoft Hv" => "Hyper-V",
            "VMwareVMware" => "VMware",
            "XenVMMXenVMM" => "Xen",
            "VBoxVBoxVBox" => "VirtualBox",
            "" => "an unnamed hypervisor",
            other => other,
        }
        .to_owned();
        Self::Guest(name)
    }

    /// Empty on bare metal.
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Metal => "",
            Self::Guest(name) => name,
            Self::QemuEmulator => "QEMU (emulated)",
            Self::Gem5 => "gem5",
        }
    }

    pub(crate) fn is_emulated(&self) -> bool {
        matches!(self, Self::QemuEmulator | Self::Gem5)
    }
}

/// gem5's Arm boards call themselves Versatile Express, with a CPU that no real board has.
fn is_gem5_board(kernel: &dyn Kernel) -> bool {
    let files = ["model", "compatible", "cpus/cpu@0/compatible"];
    let mut texts = files.iter().filter_map(|file| kernel.value(&format!("{DEVICE_TREE}/{file}")));
    texts.any(|text| text.contains("gem5"))
}

fn is_virtual_product(vendor: &str, product: &str) -> bool {
    let is_cloud = vendor == "Amazon EC2" || product == "Google Compute Engine";
    (is_cloud && !product.contains("metal"))
        || product.contains("Virtual")
        || vendor.contains("VMware")
}
