use super::Vacancies;

pub(super) fn place(vacancies: &Vacancies<'_>) -> Option<u32> {
    vacancies.in_turn().min_by_key(|&unit| vacancies.load[unit as usize])
}
