! Writes 600,000 bytes to a unit, and reads them back.
program io_units
    implicit none
    integer :: i, number, unit

    open (newunit=unit, file='data', status='replace')
    do i = 1, 100000
        write (unit, '(i5)') 12345
    end do
    close (unit)
    open (newunit=unit, file='data', status='old')
    do i = 1, 100000
        read (unit, '(i5)') number
    end do
    if (number /= 12345) error stop
end program io_units
