//! The names of the numbers in debug info.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

/// One enumeration. Its list gives `name=hex`, or a bare name for the next value, from 0.
pub struct Names {
    /// What a member of the enumeration is called in a message.
    pub what: &'static str,
    pub prefix: &'static str,
    pub limit: u64,
    list: &'static str,
    index: OnceLock<Index>,
}

struct Index {
    rows: Vec<(&'static str, u64)>,
    by_name: FxHashMap<&'static [u8], u64>,
    by_value: FxHashMap<u64, &'static str>,
}

impl Names {
    const fn new(
        what: &'static str,
        prefix: &'static str,
        limit: u64,
        list: &'static str,
    ) -> Names {
        Names { what, prefix, limit, list, index: OnceLock::new() }
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut rows: Vec<(&str, u64)> = Vec::new();
            for entry in self.list.split(' ') {
                rows.push(match entry.split_once('=') {
                    Some((name, hex)) => {
                        (name, u64::from_str_radix(hex, 16).expect("a value in hex"))
                    }
                    None => (entry, rows.last().map_or(0, |last| last.1 + 1)),
                });
            }
            Index {
                by_name: rows.iter().map(|&(name, value)| (name.as_bytes(), value)).collect(),
                by_value: rows.iter().map(|&(name, value)| (value, name)).collect(),
                rows,
            }
        })
    }

    /// Returns the value of a name, given with its prefix.
    pub fn value(&self, name: &[u8]) -> Option<u64> {
        self.index().by_name.get(name.strip_prefix(self.prefix.as_bytes())?).copied()
    }

    /// Returns the name of a value, without the prefix.
    pub fn name(&self, value: u64) -> Option<&'static str> {
        self.index().by_value.get(&value).copied()
    }

    /// All names, without the prefix. Flags come in the order in which they are printed.
    pub fn rows(&self) -> &[(&'static str, u64)] {
        &self.index().rows
    }
}

pub static TAGS: Names = Names::new(
    "DWARF tag",
    "DW_TAG_",
    0xffff,
    "null array_type class_type entry_point enumeration_type formal_parameter \
     imported_declaration=8 label=a lexical_block member=d pointer_type=f reference_type \
     compile_unit string_type structure_type subroutine_type=15 typedef union_type \
     unspecified_parameters variant common_block common_inclusion inheritance \
     inlined_subroutine module ptr_to_member_type set_type subrange_type with_stmt \
     access_declaration base_type catch_block const_type constant enumerator file_type friend \
     namelist namelist_item packed_type subprogram template_type_parameter \
     template_value_parameter thrown_type try_block variant_part variable volatile_type \
     dwarf_procedure restrict_type interface_type namespace imported_module unspecified_type \
     partial_unit imported_unit condition=3f shared_type type_unit rvalue_reference_type \
     template_alias coarray_type generic_subrange dynamic_type atomic_type call_site \
     call_site_parameter skeleton_unit immutable_type MIPS_loop=4081 format_label=4101 \
     function_template class_template GNU_BINCL GNU_EINCL GNU_template_template_param \
     GNU_template_parameter_pack GNU_formal_parameter_pack GNU_call_site \
     GNU_call_site_parameter APPLE_property=4200 SUN_function_template SUN_class_template \
     SUN_struct_template SUN_union_template SUN_indirect_inheritance SUN_codeflags \
     SUN_memop_info SUN_omp_child_func SUN_rtti_descriptor SUN_dtor_info SUN_dtor \
     SUN_f90_interface SUN_fortran_vax_structure SUN_hi=42ff LLVM_ptrauth_type \
     ALTIUM_circ_type=5101 ALTIUM_mwa_circ_type ALTIUM_rev_carry_type ALTIUM_rom=5111 \
     LLVM_annotation=6000 UPC_shared_type=8765 UPC_strict_type UPC_relaxed PGI_kanji_type=a000 \
     PGI_interface_block=a020 BORLAND_property=b000 BORLAND_Delphi_string \
     BORLAND_Delphi_dynamic_array BORLAND_Delphi_set BORLAND_Delphi_variant",
);

pub static ENCODINGS: Names = Names::new(
    "DWARF type encoding",
    "DW_ATE_",
    0xff,
    "address=1 boolean complex_float float signed signed_char unsigned unsigned_char \
     imaginary_float packed_decimal numeric_string edited signed_fixed unsigned_fixed \
     decimal_float UTF UCS ASCII HP_complex_float=81 HP_float128 HP_complex_float128 \
     HP_floathpintel HP_imaginary_float90 HP_imaginary_float128",
);

pub static LANGUAGES: Names = Names::new(
    "DWARF language",
    "DW_LANG_",
    0xffff,
    "C89=1 C Ada83 C_plus_plus Cobol74 Cobol85 Fortran77 Fortran90 Pascal83 Modula2 Java C99 \
     Ada95 Fortran95 PLI ObjC ObjC_plus_plus UPC D Python OpenCL Go Modula3 Haskell \
     C_plus_plus_03 C_plus_plus_11 OCaml Rust C11 Swift Julia Dylan C_plus_plus_14 Fortran03 \
     Fortran08 RenderScript BLISS Kotlin Zig Crystal C_plus_plus_17=2a C_plus_plus_20 C17 \
     Fortran18 Ada2005 Ada2012 HIP Assembly C_sharp Mojo GLSL GLSL_ES HLSL OpenCL_CPP \
     CPP_for_OpenCL SYCL Metal=3d Ruby=40 Move Hylo Mips_Assembler=8001 \
     GOOGLE_RenderScript=8e57 BORLAND_Delphi=b000",
);

pub static LANGUAGE_NAMES: Names = Names::new(
    "DWARF language name",
    "DW_LNAME_",
    0xffff,
    "Ada=1 BLISS C C_plus_plus Cobol Crystal D Dylan Fortran Go Haskell Java Julia Kotlin \
     Modula2 Modula3 ObjC ObjC_plus_plus OCaml OpenCL_C Pascal PLI Python RenderScript Rust \
     Swift UPC Zig Assembly C_sharp Mojo GLSL GLSL_ES HLSL OpenCL_CPP CPP_for_OpenCL SYCL Ruby \
     Move Hylo Metal=2c",
);

pub static CONVENTIONS: Names = Names::new(
    "DWARF calling convention",
    "DW_CC_",
    0xff,
    "normal=1 program nocall pass_by_reference pass_by_value GNU_renesas_sh=40 \
     GNU_borland_fastcall_i386 BORLAND_safecall=b0 BORLAND_stdcall BORLAND_pascal \
     BORLAND_msfastcall BORLAND_msreturn BORLAND_thiscall BORLAND_fastcall LLVM_vectorcall=c0 \
     LLVM_Win64 LLVM_X86_64SysV LLVM_AAPCS LLVM_AAPCS_VFP LLVM_IntelOclBicc LLVM_SpirFunction \
     LLVM_DeviceKernel LLVM_Swift LLVM_PreserveMost LLVM_PreserveAll LLVM_X86RegCall \
     LLVM_M68kRTD LLVM_PreserveNone LLVM_RISCVVectorCall LLVM_SwiftTail LLVM_RISCVVLSCall \
     GDB_IBM_OpenCL=ff",
);

pub static FLAGS: Names = Names::new(
    "debug info flag",
    "DIFlag",
    0xffff_ffff,
    "Zero Public=3 Private=1 Protected VirtualInheritance=30000 SingleInheritance=10000 \
     MultipleInheritance=20000 IndirectVirtualBase=24 FwdDecl=4 AppleBlock=8 \
     ReservedBit4=10 Virtual=20 Artificial=40 Explicit=80 Prototyped=100 ObjcClassComplete=200 \
     ObjectPointer=400 Vector=800 StaticMember=1000 LValueReference=2000 RValueReference=4000 \
     ExportSymbols=8000 IntroducedVirtual=40000 BitField=80000 NoReturn=100000 \
     TypePassByValue=400000 TypePassByReference=800000 EnumClass=1000000 Thunk=2000000 \
     NonTrivial=4000000 BigEndian=8000000 LittleEndian=10000000 AllCallsDescribed=20000000 \
     NameIsSimplified=40000000",
);

pub static OPERATIONS: Names = Names::new(
    "DWARF operation",
    "DW_OP_",
    u64::MAX,
    "addr=3 deref=6 const1u=8 const1s const2u const2s const4u const4s const8u const8s constu \
     consts dup drop over pick swap rot xderef abs and div minus mod mul neg not or plus \
     plus_uconst shl shr shra xor bra eq ge gt le lt ne skip lit0 lit1 lit2 lit3 lit4 lit5 lit6 \
     lit7 lit8 lit9 lit10 lit11 lit12 lit13 lit14 lit15 lit16 lit17 lit18 lit19 lit20 lit21 \
     lit22 lit23 lit24 lit25 lit26 lit27 lit28 lit29 lit30 lit31 reg0 reg1 reg2 reg3 reg4 reg5 \
     reg6 reg7 reg8 reg9 reg10 reg11 reg12 reg13 reg14 reg15 reg16 reg17 reg18 reg19 reg20 \
     reg21 reg22 reg23 reg24 reg25 reg26 reg27 reg28 reg29 reg30 reg31 breg0 breg1 breg2 breg3 \
     breg4 breg5 breg6 breg7 breg8 breg9 breg10 breg11 breg12 breg13 breg14 breg15 breg16 \
     breg17 breg18 breg19 breg20 breg21 breg22 breg23 breg24 breg25 breg26 breg27 breg28 breg29 \
     breg30 breg31 regx fbreg bregx piece deref_size xderef_size nop push_object_address call2 \
     call4 call_ref form_tls_address call_frame_cfa bit_piece implicit_value stack_value \
     implicit_pointer addrx constx entry_value const_type regval_type deref_type xderef_type \
     convert reinterpret LLVM_fragment=1000 LLVM_convert LLVM_tag_offset LLVM_entry_value \
     LLVM_implicit_pointer LLVM_arg LLVM_extract_bits_sext LLVM_extract_bits_zext",
);

pub static SUBPROGRAM_FLAGS: Names = Names::new(
    "subprogram flag",
    "DISPFlag",
    0xffff_ffff,
    "Zero Virtual PureVirtual LocalToUnit=4 Definition=8 Optimized=10 Pure=20 Elemental=40 \
     Recursive=80 MainSubprogram=100 Deleted=200 ObjCDirect=800",
);

pub static MACRO_KINDS: Names = Names::new(
    "DWARF macro kind",
    "DW_MACINFO_",
    0xff,
    "define=1 undef start_file end_file vendor_ext=ff",
);

pub static VIRTUALITIES: Names =
    Names::new("DWARF virtuality", "DW_VIRTUALITY_", 2, "none virtual pure_virtual");
pub static ENUM_KINDS: Names = Names::new("enum kind", "DW_APPLE_ENUM_KIND_", 1, "Closed Open");
pub static CHECKSUM_KINDS: Names = Names::new("checksum kind", "CSK_", 3, "MD5=1 SHA1 SHA256");
pub static EMISSION_KINDS: Names =
    Names::new("emission kind", "", 3, "NoDebug FullDebug LineTablesOnly DebugDirectivesOnly");
pub static NAME_TABLE_KINDS: Names = Names::new("name table kind", "", 3, "Default GNU None Apple");
pub static FIXED_POINT_KINDS: Names =
    Names::new("fixed-point kind", "", 2, "Binary Decimal Rational");
