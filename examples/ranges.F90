! Named ranges for NVIDIA's and AMD's profilers. Copy this file into your program.
!
!   -DUSE_NVTX   link with -lnvToolsExt, or with -cudalib=nvtx under NVHPC
!   -DUSE_ROCTX  link with -lrocprofiler-sdk-roctx
!
! With neither, the calls do nothing.
module ranges
  use, intrinsic :: iso_c_binding, only: c_char, c_int, c_null_char
  implicit none
  private
  public :: range_push, range_pop

#if defined(USE_NVTX)
#define PUSH_SYMBOL "nvtxRangePushA"
#define POP_SYMBOL "nvtxRangePop"
#elif defined(USE_ROCTX)
#define PUSH_SYMBOL "roctxRangePushA"
#define POP_SYMBOL "roctxRangePop"
#endif

#ifdef PUSH_SYMBOL
  interface
    integer(c_int) function push(name) bind(c, name=PUSH_SYMBOL)
      import :: c_char, c_int
      character(kind=c_char), intent(in) :: name(*)
    end function

    integer(c_int) function pop() bind(c, name=POP_SYMBOL)
      import :: c_int
    end function
  end interface
#endif

contains

  subroutine range_push(name)
    character(*), intent(in) :: name
#ifdef PUSH_SYMBOL
    integer(c_int) :: depth
    depth = push(trim(name)//c_null_char)
#endif
  end subroutine

  ! Ends the latest range of this thread.
  subroutine range_pop()
#ifdef PUSH_SYMBOL
    integer(c_int) :: depth
    depth = pop()
#endif
  end subroutine
end module
