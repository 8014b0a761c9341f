! A module procedure with a construct and an internal procedure.
module heat_grid
  implicit none
contains
  subroutine relax(seconds)
    real, intent(in) :: seconds
    !$omp parallel num_threads(1)
    call smooth()
    !$omp end parallel
  contains
    subroutine smooth()
      real :: now
      integer, volatile :: turns
      integer :: i
      now = 0
      do while (now < seconds)
        do i = 1, 1000000
          turns = i
        end do
        call cpu_time(now)
      end do
    end subroutine
  end subroutine
end module

program heat
  use heat_grid
  implicit none
  call relax(0.35)
end program
