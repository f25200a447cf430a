#include "forms.hpp"

namespace cuguard::arithmetic {

// clang-format off
const std::vector<Family>& families() {
  // One unit in the last place of a float is at most 2^-23 of it.
  static const std::vector<Family> kFamilies = {
      {"{add,sub,div,rem,min,max,mul.lo,mul.hi}.{u,s}{16,32,64}", "sss"},
      {"{mad.lo,mad.hi,sad}.{u,s}{16,32,64}", "ssss"},
      {"mul.wide.{u,s}{16,32}", "wss"},
      {"mad.wide.{u,s}{16,32}", "wssw"},
      {"{abs,neg}.s{16,32,64}", "ss"},
      {"{add.sat,sub.sat,min.relu,max.relu}.s32", "sss"},
      {"{add.u16x2,add.s16x2,min.u16x2,min.s16x2,max.u16x2,max.s16x2,min.relu.s16x2,max.relu.s16x2}", "sss"},
      {"{mad,mad24}.hi.sat.s32", "ssss"},
      {"mul24.{lo,hi}.{u,s}32", "sss"},
      {"mad24.{lo,hi}.{u,s}32", "ssss"},
      {"{add.cc,addc,addc.cc,sub.cc,subc,subc.cc}.{u,s}{32,64}", "sss"},
      {"{mad.lo.cc,mad.hi.cc,madc.lo,madc.hi,madc.lo.cc,madc.hi.cc}.{u,s}{32,64}", "ssss"},
      {"{dp4a,dp2a.lo,dp2a.hi}.{u,s}32.{u,s}32", "uuuu"},
      {"vabsdiff{2,4}.{u32.u32.u32,u32.s32.s32,s32.s32.s32}{,.add}", "uuuu"},

      {"{and,or,xor}.{b16,b32,b64,pred}", "sss"},
      {"{not,mov}.{b16,b32,b64,pred}", "ss"},
      {"cnot.b{16,32,64}", "ss"},
      {"lop3.b32", "sssst"},
      {"{shl.b,shr.b,shr.u,shr.s}{16,32,64}", "ssn"},
      {"shf.{l,r}.{wrap,clamp}.b32", "sssn"},
      {"{popc,clz}.b{32,64}", "us"},
      {"brev.b{32,64}", "ss"},
      {"bfind{,.shiftamt}.{u,s}{32,64}", "us"},
      {"bfe.{u,s}{32,64}", "ssnn"},
      {"bfi.b{32,64}", "sssnn"},
      {"bmsk.{wrap,clamp}.b32", "snn"},
      {"szext.{wrap,clamp}.{u,s}32", "ssn"},
      {"fns.b32", "ssll"},
      {"prmt.b32{,.f4e,.b4e,.rc8,.ecl,.ecr,.rc16}", "ssss"},
      {"selp.{b16,u32,f32,s64,f64}", "sssp"},
      {"slct.{b16,u32,f32,s64,f64}.{s32,f32}", "ddds"},
      {"slct.ftz.b32.f32", "ddds"},

      {"{add,sub,mul}{,.rn,.rz,.rm,.rp}{,.ftz}{,.sat}.f32", "sss"},
      {"{add,sub,mul}{,.rn,.rz,.rm,.rp}.f64", "sss"},
      {"{fma,mad}{.rn,.rz,.rm,.rp}{.f32,.ftz.f32,.sat.f32,.ftz.sat.f32,.f64}", "ssss"},
      {"div{.rn,.rz,.rm,.rp}{.f32,.ftz.f32,.f64}", "sss"},
      {"{rcp,sqrt}{.rn,.rz,.rm,.rp}{.f32,.ftz.f32,.f64}", "ss"},
      {"{abs,neg}{.f32,.ftz.f32,.f64}", "ss"},
      {"{min,max}{,.ftz}{,.NaN}{,.xorsign.abs}.{f32,f16,f16x2}", "sss"},
      {"{min,max}{,.NaN}{,.xorsign.abs}.{bf16,bf16x2}", "sss"},
      {"{min.f64,max.f64,copysign.f32,copysign.f64}", "sss"},
      {"testp.{finite,infinite,number,notanumber,normal,subnormal}.f{32,64}", "ps"},
      {"{add,sub,mul}{,.rn}{,.ftz}{,.sat}.{f16,f16x2}", "sss"},
      {"{add,sub,mul}{,.rn}.{bf16,bf16x2}", "sss"},
      {"fma.rn{,.ftz}{,.sat,.relu}.{f16,f16x2}", "ssss"},
      {"fma.rn{,.relu}.{bf16,bf16x2}", "ssss"},
      {"{abs,neg}{.f16,.f16x2,.ftz.f16,.ftz.f16x2,.bf16,.bf16x2}", "ss"},

      {"div.{full,approx}{,.ftz}.f32", "sss", {0x1p-22}},
      {"{rcp,sqrt}.approx{,.ftz}.f32", "ss", {0x1p-23}},
      {"rsqrt.approx{,.ftz}.f32", "ss", {1.37e-7}},  // 2^-22.9
      {"ex2.approx{,.ftz}.f32", "ss", {0x1p-22}},
      {"lg2.approx{,.ftz}.f32", "ss", {0x1p-22, 0x1p-22}},
      {"{sin,cos}.approx{,.ftz}.f32", "ss", {0, 6.75e-7, 6.283}},  // 2^-20.5, within a turn.
      {"tanh.approx.f32", "ss", {0x1p-11}},
      {"{rcp,rsqrt}.approx.ftz.f64", "ss", {0x1p-20}},  // Of the upper half.
      {"rsqrt.approx.f64", "ss", {0x1p-52}},
      {"ex2.approx.{f16,f16x2}", "ss", {1.05e-3}},  // 2^-9.9
      {"ex2.approx.ftz.{bf16,bf16x2}", "ss", {0x1p-7}},
      {"tanh.approx.{f16,f16x2}", "ss", {0, 4.93e-4}},  // 2^-10.987
      {"tanh.approx.{bf16,bf16x2}", "ss", {0, 0x1p-8}},

      {"setp.{eq,ne}.b{16,32,64}", "pss"},
      {"setp.{eq,ne,lt,le,gt,ge}.{u,s}{16,32,64}", "pss"},
      {"setp.{lo,ls,hi,hs}.u{16,32,64}", "Pss"},
      {"setp.{eq,ne,lt,le,gt,ge,equ,neu,ltu,leu,gtu,geu,num,nan}.{f32,ftz.f32,f64,f16,ftz.f16,bf16}", "pss"},
      {"setp.{eq,lt,geu}.{f32,f64,f16x2,ftz.f16x2,bf16x2}", "Pss"},
      {"setp.lt.{and,or,xor}.{s32,u64,f32,f16}", "pssp"},
      {"setp.lt.{and,or,xor}.{s32,u64,f32,f16x2}", "Pssp"},
      {"set.{eq,lt}.{u32,s32,f32,f16,bf16}.{u16,s16,u32,s32,u64,s64,f32,f64}", "dss"},
      {"set.{ne,leu}.{u16.f16,u32.f16,f16.f16,bf16.f16,s16.f16,u16.bf16,u32.bf16,ftz.f16.f16,ftz.u32.f32}", "dss"},
      {"set.{eq,gtu}.{u32.f16x2,s32.f16x2,f16x2.f16x2,u32.bf16x2,bf16x2.bf16x2}", "dss"},
      {"set.gt.{and,or,xor}.{u32.s32,f32.f64,f16x2.f16x2}", "dssp"},

      {"cvt.{u,s}{8,16,32,64}.{u,s}{8,16,32,64}", "ds"},
      {"cvt.sat.{u8,s8}.{u,s}{16,32,64}", "ds"},
      {"cvt.sat.{u16,s16}.{u,s}{32,64}", "ds"},
      {"cvt.sat.{u8.s8,s8.u8,u16.s8,u16.s16,s16.u16,u32.s16,u32.s32,s32.u32,u32.u64,u32.s64,s32.u64,s32.s64,u64.s32,u64.s64,s64.u64}", "ds"},
      {"cvt.pack.sat.{u,s}16.s32", "uuu"},
      {"cvt.pack.sat.{u,s}8.s32.b32", "uuuu"},
      {"cvt.{rn,rz,rm,rp}.{f16,bf16,f32,f64}.{u,s}{16,32,64}", "ds"},
      {"cvt.{rn,rz,rn.sat}.{f16,f32,f64}.{u,s}8", "ds"},
      {"cvt.{rni,rzi,rmi,rpi}.{u,s}{16,32,64}.{f16,bf16,f32,f64}", "ds"},
      {"cvt.{rni,rzi,rmi,rpi}.{u,s}8.{f16,f32,f64}", "ds"},
      {"cvt.{rmi,rpi}.ftz{,.sat}.{u32,s32,s64}.f32", "ds"},
      {"cvt.{rni,rzi,rmi,rpi}.{f16.f16,bf16.bf16,f32.f32,ftz.f32.f32,sat.f32.f32,f64.f64}", "ds"},
      {"cvt.{rn,rz,rm,rp}{,.sat}.{f16.f32,f16.f64,f32.f64}", "ds"},
      {"cvt.{rn,rz,rm,rp}.{bf16.f32,bf16.f64,bf16.f16,f16.bf16,ftz.f16.f32,ftz.f32.f64}", "ds"},
      {"cvt{,.sat}.{f32.f16,f64.f16,f64.f32,ftz.f64.f32,ftz.f32.f32,f32.f32,f64.f64,f16.f16}", "ds"},
      {"cvt.{f32,f64,ftz.f32}.bf16", "ds"},
      {"cvt.{rn,rz}{.relu,.satfinite,.relu.satfinite}.{f16,bf16}.f32", "ds"},
      {"cvt.{rn,rz}{,.relu}{,.satfinite}.{f16x2,bf16x2}.f32", "dss"},
      {"cvt.{rna,rna.satfinite,rn,rz,rn.relu}.tf32.f32", "ds"},
      {"cvt.rn.satfinite{,.relu}.{e4m3x2,e5m2x2}.f32", "dss"},
      {"cvt.rn.satfinite{,.relu}.{e4m3x2,e5m2x2}.f16x2", "ds"},
      {"cvt.rn{,.relu}.f16x2.{e4m3x2,e5m2x2}", "ds"},

      {"atom.global.{exch,and,or,xor}.b{32,64}", "sgs"},
      {"atom.global.{add.u32,add.s32,add.u64,inc.u32,dec.u32,min.u32,min.s32,min.u64,min.s64,max.u32,max.s32,max.u64,max.s64}", "sgs"},
      {"atom.global.add.{f32,f64,noftz.f16,noftz.f16x2,noftz.bf16,noftz.bf16x2}", "sgs"},
      {"atom.shared.add.{f32,f64,noftz.f16,noftz.f16x2}", "shs"},
      {"atom.global.cas.b{16,32,64}", "sgss"},

      {"shfl.sync.{up,down,bfly,idx}.b32", "Qsnum"},
      {"vote.sync.{all,any,uni}.pred", "ppm"},
      {"vote.sync.ballot.b32", "upm"},
      {"match.any.sync.b{32,64}", "usm"},
      {"match.all.sync.b{32,64}", "Qsm"},
      {"redux.sync.{add.u32,add.s32,min.u32,min.s32,max.u32,max.s32,and.b32,or.b32,xor.b32}", "ssm"},
  };
  return kFamilies;
}
// clang-format on

}  // namespace cuguard::arithmetic
