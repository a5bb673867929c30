/* Every MPS2 and MPS3 board has at least this much memory at these addresses. */
MEMORY {
    FLASH : ORIGIN = 0, LENGTH = 512K
    RAM : ORIGIN = 0x20000000, LENGTH = 512K
}
ENTRY(reset)
SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
    .bss : { *(.bss*) . = ALIGN(4); stack_limit = .; } > RAM
    stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
