//! Starts the checks on any core. The exit status is the line of the first that fails.

#![cfg_attr(not(feature = "hosted"), no_std, no_main)]

mod checks;
mod expected;

/// Only unsafe code can look at what a drop leaves behind.
fn is_wiped_by_drop<T>(value: T, length: usize) -> bool {
    let mut kept = core::mem::MaybeUninit::new(value);
    let start = kept.as_mut_ptr();
    let is_zero = || (0..length).all(|at| unsafe { start.cast::<u8>().add(at).read_volatile() } == 0);
    let was_zero = is_zero();
    unsafe { start.drop_in_place() };
    !was_zero && is_zero()
}

#[cfg(feature = "hosted")]
fn main() {
    checks::all();
}

#[cfg(not(feature = "hosted"))]
mod bare {
    use core::arch::asm;

    #[no_mangle]
    extern "C" fn _start() -> ! {
        #[cfg(target_arch = "arm")] // turn the FPU on
        unsafe {
            (0xE000_ED88 as *mut u32).write_volatile(0xF << 20)
        };
        crate::checks::all();
        exit(0)
    }

    #[panic_handler]
    fn panic(info: &core::panic::PanicInfo) -> ! {
        exit(info.location().map_or(255, |place| place.line().min(255)))
    }

    #[cfg(target_arch = "arm")]
    core::arch::global_asm!(
        ".section .vectors, \"a\"",
        ".4byte stack_top, _start",
        ".text"
    );

    fn exit(status: u32) -> ! {
        unsafe {
            #[cfg(target_arch = "arm")] // by semihosting
            asm!("bkpt 0xab", in("r0") 0x20, in("r1") &[0x20026, status], options(noreturn));
            #[cfg(target_arch = "riscv32")]
            asm!("ecall", in("a7") 93, in("a0") status, options(noreturn));
        }
    }
}
